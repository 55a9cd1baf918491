"""The parts of one job, joined: its source, store, lab and workspaces."""

import threading
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from autofix.contracts.model import Model
from autofix.contracts.progress import Progress
from autofix.ecosystems.tree import Tree
from autofix.flows import lodging
from autofix.flows.granted_secrets import register_grants
from autofix.flows.spec import Attempt, JobSpec
from autofix.flows.standing import STORE, Standing
from autofix.flows.team import CANDIDATE, REVIEWER
from autofix.host import locks, stop
from autofix.host.home import Home
from autofix.host.sandbox import SANDBOXES
from autofix.host.store import Store
from autofix.jobs import events as ev
from autofix.jobs.events import MAIN, Key
from autofix.jobs.record import Job
from autofix.jobs.state import State, Step
from autofix.lab.copies import Tools
from autofix.lab.detect import find_project
from autofix.lab.lab import Lab
from autofix.lab.workspace import Workspace
from autofix.sources import open_source
from autofix.sources.base import Source

M = TypeVar("M", bound=Model)


class Bench:
    """Lasts as long as the command that works on the job."""

    def __init__(self, home: Home, job: Job, progress: Progress, hidden: tuple[Path, ...] = ()) -> None:
        """`hidden` is kept from agents, besides what always is."""
        self.home = home
        self.job = job
        self.progress = progress
        self.hidden = hidden
        self.store = Store(job.folder / STORE)
        self._labs: dict[tuple[int, str], Lab] = {}
        self._making_a_lab = threading.Lock()
        register_grants(self.now.spec)

    @property
    def now(self) -> Standing:
        return Standing.of(self.job)

    @cached_property
    def source(self) -> Source:
        origin = self.now.spec.origin
        return open_source(origin.kind, origin.location, self.home)

    def lab(self, now: Standing) -> Lab:
        """A new one after a retry or a change of settings, since earlier results may no longer hold."""
        spec = now.spec
        key = (now.state.retries, spec.settings.model_dump_json())
        with self._making_a_lab:
            if key not in self._labs:
                register_grants(spec)
                base = Tree(self.store, self.store.tree_of(spec.origin.base))
                project = find_project(base, spec.settings, spec.project_clues, spec.report.text if spec.report else "")
                tools = Tools(
                    self.store, project, spec.settings, SANDBOXES[spec.isolation.sandbox], self.source.checkout
                )
                self._labs[key] = Lab(
                    tools,
                    spec.origin.base,
                    home=self.home,
                    source=spec.origin.location,
                    folder=self.job.folder,
                    epoch=now.state.retries,
                )
            return self._labs[key]

    @cached_property
    def workspaces(self) -> Path:
        return Path(self.now.spec.workspaces or self.home.workspaces) / self.job.id

    def workspace_folder(self, slot: str) -> Path:
        return self.workspaces / slot

    def workspace(self, now: Standing, slot: str = MAIN) -> Workspace:
        return Workspace(self.workspace_folder(slot), self.lab(now))

    def ready_workspace(self, now: Standing, slot: str = MAIN) -> Workspace:
        """Built, or built again from the last attempt if it has gone."""
        workspace = self.workspace(now, slot)
        if workspace.is_ready:
            workspace.take_up_grants()
            return workspace
        with stop.when(self.job.is_cancelled), self.arranging_workspaces():
            stop.check()
            if not workspace.is_ready:  # or another process has built it meanwhile
                if now.spec.workspaces:
                    lodging.move_in(self.workspaces)
                self.progress.began("set-up")
                try:
                    workspace.build(self.last_tree(now, slot))
                finally:
                    self.progress.ended("set-up")
        return workspace

    def arranging_workspaces(self) -> AbstractContextManager[None]:
        return locks.hold(self.job.folder / "workspaces.lock")

    def last_tree(self, now: Standing, slot: str = MAIN) -> str:
        attempts = self.attempts(slot)
        if not attempts and slot.startswith((CANDIDATE, REVIEWER)):
            return self.last_tree(now)
        start = now.spec.adopted.change.head if now.spec.adopted and slot == MAIN else now.spec.origin.base
        return attempts[-1].tree if attempts else self.store.tree_of(start)

    def attempts(self, slot: str | None = None) -> list[Attempt]:
        """Oldest first."""
        done = (event for event in self.job.events() if isinstance(event, ev.StepDone))
        return [made for event in done if slot in (None, event.key.slot) and (made := Attempt.made_in(event))]


@dataclass(frozen=True)
class Work:
    """What a stage is given."""

    bench: Bench
    now: Standing
    key: Key

    @property
    def spec(self) -> JobSpec:
        return self.now.spec

    @property
    def state(self) -> State:
        return self.now.state

    @property
    def step(self) -> Step:
        return self.state.steps[self.key]

    @property
    def lab(self) -> Lab:
        return self.bench.lab(self.now)

    def key_of(self, stage: str, slot: str = MAIN) -> Key:
        return Key(self.key.round, stage, slot)

    def output(self, stage: str, model: type[M], slot: str = MAIN) -> M | None:
        """Of a stage that is done in this round."""
        step = self.state.steps[self.key_of(stage, slot)]
        return model.model_validate(step.output) if step.done and step.output else None
