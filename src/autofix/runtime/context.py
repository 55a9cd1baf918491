"""Give commands and stages access to a job's source, store, lab and workspaces."""

import threading
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from autofix.config.settings import Commands, ProjectChoice
from autofix.contracts.model import M
from autofix.contracts.progress import Progress
from autofix.host import files, locks, stop
from autofix.host.home import Home
from autofix.host.store import Store
from autofix.jobs import events as ev
from autofix.jobs.events import MAIN, Key
from autofix.jobs.record import Job
from autofix.jobs.spec import CHALLENGE, SETUP, Attempt, JobSpec
from autofix.jobs.state import State, Step
from autofix.report.job_view import STORE, JobView
from autofix.runtime import local_workspaces
from autofix.runtime.granted_secrets import register_grants
from autofix.runtime.team import CANDIDATE, REVIEWER

if TYPE_CHECKING:  # each is imported where it is first needed, so that a command which runs no tests starts quickly
    from autofix.lab.lab import Lab
    from autofix.lab.workspace import Workspace
    from autofix.sources.base import Source

_NOTHING_TO_INSTALL = {"project": ProjectChoice(framework="junit"), "commands": {"junit": Commands(test=("true",))}}


class JobContext:
    """The resources of one job, for as long as a command works on it."""

    def __init__(self, home: Home, job: Job, progress: Progress | None = None, hidden: tuple[Path, ...] = ()) -> None:
        """Open the job. Agents cannot read the paths in `hidden`, nor those that are always hidden."""
        self.home = home
        self.job = job
        self.progress = progress or Progress()
        self.hidden = hidden
        self.store = Store.at(job.folder / STORE)
        self._labs: dict[tuple[int, str], Lab] = {}
        self._making_a_lab = threading.Lock()
        register_grants(self.read_view().spec)

    def read_view(self) -> JobView:
        """Read the job's record again, and return where the job stands now."""
        return JobView.of(self.job)

    @cached_property
    def source(self) -> "Source":
        from autofix.sources import open_source

        origin = self.read_view().spec.origin
        return open_source(origin.kind, origin.location, self.home)

    def lab(self, view: JobView, slot: str = MAIN) -> "Lab":
        """Return the job's lab. A retry or new settings get a new one, since earlier results may no longer hold."""
        from autofix.host.sandbox import SANDBOXES
        from autofix.host.tree import Tree
        from autofix.lab.copies import CopyInputs
        from autofix.lab.detect import find_project
        from autofix.lab.lab import Lab

        spec = view.spec
        settings = view.proposal.over(spec.settings) if view.proposal else spec.settings
        if slot == SETUP:  # its workspace holds the base with nothing installed, since installing may be what fails
            settings = settings.model_copy(update=_NOTHING_TO_INSTALL)
        key = (view.state.retries, settings.model_dump_json())
        with self._making_a_lab:
            if key not in self._labs:
                register_grants(spec)
                base = Tree(self.store, self.store.tree_of(spec.origin.base))
                project = find_project(base, settings, spec.project_clues, spec.report_text)
                tools = CopyInputs(
                    self.store, project, settings, SANDBOXES[spec.isolation.sandbox], self.source.checkout
                )
                self._labs[key] = Lab(
                    tools,
                    spec.origin.base,
                    home=self.home,
                    source=spec.origin.location,
                    folder=self.job.folder,
                    epoch=view.state.retries,
                )
            return self._labs[key].kept()

    @cached_property
    def workspaces(self) -> Path:
        return Path(self.read_view().spec.workspaces or self.home.workspaces) / self.job.id

    def workspace_folder(self, slot: str) -> Path:
        return self.workspaces / slot

    def workspace(self, view: JobView, slot: str = MAIN) -> "Workspace":
        from autofix.lab.workspace import Workspace

        return Workspace(self.workspace_folder(slot), self.lab(view, slot))

    def ready_workspace(self, view: JobView, slot: str = MAIN) -> "Workspace":
        """Return the slot's workspace, after building it from the last attempt if it is missing."""
        from autofix.lab.watching import shown_on, watched

        workspace = self.workspace(view, slot)
        if workspace.is_ready:
            workspace.take_up_grants()
            return workspace
        with stop.when(self.job.is_cancelled), self.arranging_workspaces():
            stop.check()
            if not workspace.is_ready:  # or another process has built it meanwhile
                if view.spec.workspaces:
                    local_workspaces.hide_from_git(self.workspaces)
                watching = watched(self.lab(view, slot), "Setting up the workspace")
                with self.progress.working("set-up"), shown_on(self.progress), watching:
                    workspace.build(self.last_tree(view, slot))
        return workspace

    def outdate_workspaces(self) -> None:
        """Have each workspace set up again before its next task, since the commands have changed. Its files stay."""
        with self.arranging_workspaces():
            for environment in self.workspaces.glob("*/env"):
                files.remove(environment)

    def arranging_workspaces(self) -> AbstractContextManager[None]:
        return locks.hold(self.job.folder / "workspaces.lock")

    def last_tree(self, view: JobView, slot: str = MAIN) -> str:
        attempts = self.attempts(slot)
        if not attempts and slot.startswith((CANDIDATE, REVIEWER, CHALLENGE)):
            return self.last_tree(view)
        given = view.spec.given_change
        start = given.head if given and slot == MAIN else view.spec.origin.base
        return attempts[-1].tree if attempts else self.store.tree_of(start)

    def attempts(self, slot: str | None = None) -> list[Attempt]:
        """Return the attempts of one slot or of all, oldest first."""
        done = (event for event in self.job.events() if isinstance(event, ev.StepDone))
        return [event.attempt for event in done if event.attempt and slot in (None, event.key.slot)]


@dataclass(frozen=True)
class StageContext:
    """The job as a stage sees it: its resources, its state when the stage began, and the stage's key."""

    context: JobContext
    view: JobView
    key: Key

    @property
    def spec(self) -> JobSpec:
        return self.view.spec

    @property
    def state(self) -> State:
        return self.view.state

    @property
    def step(self) -> Step:
        return self.state.steps[self.key]

    @property
    def lab(self) -> "Lab":
        return self.context.lab(self.view)

    def key_of(self, stage: str, slot: str = MAIN) -> Key:
        return Key(self.key.round, stage, slot)

    def output(self, stage: str, model: type[M], slot: str = MAIN) -> M:
        """Return the output of a stage that is done in this round."""
        return model.model_validate(self.state.steps[self.key_of(stage, slot)].output)
