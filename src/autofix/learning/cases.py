"""Bugs whose fix is known, and the repository that they come from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from autofix.config.load import load_user_config
from autofix.contracts.errors import AutofixError
from autofix.contracts.gates import Isolation, Verdict
from autofix.contracts.learning import CaseLine, HiddenTest, KnownFix
from autofix.contracts.model import Model
from autofix.contracts.progress import Progress
from autofix.contracts.reports import BugReport
from autofix.contracts.sources import Origin
from autofix.host.home import Home
from autofix.host.sandbox import choose_sandbox
from autofix.jobs.catalog import all_jobs
from autofix.proof.compare import by_function
from autofix.report.job_view import JobView
from autofix.runtime import remotes
from autofix.runtime.job_requests import ProjectOptions
from autofix.sources.base import Source


class Bug(Model):
    id: str
    folder: Path
    """Laid out like a job's. Its store holds the base and the fix."""
    origin: Origin
    report: BugReport
    project_clues: tuple[str, ...]
    hints: tuple[str, ...] = ()
    extra_requirements: tuple[str, ...] = ()
    fix: KnownFix

    @property
    def line(self) -> CaseLine:
        return CaseLine(id=self.id, title=self.report.title, hidden_tests=len(self.fix.tests))


@dataclass(frozen=True)
class Ground:
    """Where cases are found and tried."""

    home: Home
    where: ProjectOptions
    progress: Progress

    @cached_property
    def source(self) -> Source:
        return remotes.locate(self.home, self.where.source_path, self.where.repo_url)[0]

    @cached_property
    def isolation(self) -> Isolation:
        return choose_sandbox(self.where.sandbox or load_user_config(self.home.config_file).sandbox)

    def where_for(self, bug: Bug) -> ProjectOptions:
        packages = dict.fromkeys((*bug.extra_requirements, *self.where.extra_requirements))
        return replace(self.where, extra_requirements=tuple(packages))


def from_jobs(ground: Ground) -> Iterator[Bug | str]:
    """For each fix job on this source, newest first: its case, or why it gives none."""
    seen: set[tuple[str, str]] = set()
    for job in all_jobs(ground.home):
        try:
            view = JobView.of(job)
        except AutofixError as error:  # one damaged job must not hide the others
            ground.progress.say(error.message)
            continue
        if view.spec.flow != "fix" or view.spec.origin.location != ground.source.location:
            continue
        if isinstance(found := _bug_of(view), str):
            yield found
        else:
            bug = (found.origin.base, found.report.text)
            yield "the same bug as a later job" if bug in seen else found
            seen.add(bug)


def _bug_of(view: JobView) -> Bug | str:
    spec, red = view.spec, next((gate for gate in view.gates if gate.name == "red"), None)
    if view.verdict is not Verdict.PROVEN or not (view.delivered and red and spec.report):
        return "not proven"
    if view.state.user_feedback:  # its tests may ask for more than its report does
        return "revised"
    tests = (HiddenTest(ref=ref, passes=len(results)) for ref, results in by_function(red.evidence.tests).items())
    return Bug(
        id=view.job.id,
        folder=view.job.folder,
        origin=spec.origin.model_copy(update={"base_branch": None}),
        report=spec.report.model_copy(update={"url": None}),
        project_clues=spec.project_clues,
        hints=spec.hints,
        extra_requirements=spec.settings.extra_requirements,
        fix=KnownFix(tree=view.delivered.tree, tests=tuple(tests)),
    )
