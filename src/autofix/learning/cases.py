"""Describe bugs whose fix is known, and collect them from finished jobs."""

from collections.abc import Iterator
from pathlib import Path

from autofix.config.load import load_user_config
from autofix.contracts.learning import HiddenTest, KnownFix
from autofix.contracts.model import Model
from autofix.contracts.progress import Progress
from autofix.contracts.reports import BugReport
from autofix.contracts.sources import Origin
from autofix.host.home import Home
from autofix.host.sandbox import choose_sandbox
from autofix.proof.compare import by_function
from autofix.report.job_view import JobView, readable_jobs
from autofix.runtime import remotes
from autofix.runtime.job_requests import ProjectOptions


class Bug(Model):
    id: str
    folder: Path
    """This folder is laid out like a job's, and its store holds the base and the fix."""
    origin: Origin
    report: BugReport
    project_clues: tuple[str, ...]
    hints: tuple[str, ...] = ()
    extra_requirements: tuple[str, ...] = ()
    fix: KnownFix


class CaseRepository:
    """The repository and the sandbox in which cases are found and tried."""

    def __init__(self, home: Home, options: ProjectOptions, progress: Progress) -> None:
        self.home, self.options, self.progress = home, options, progress
        self.source, _ = remotes.locate(home, options.source_path, options.repo_url)
        self.isolation = choose_sandbox(options.sandbox or load_user_config(home.config_file).sandbox)


def from_jobs(repo: CaseRepository) -> Iterator[Bug | str]:
    """Yield, for each fix job on this source, newest first, its case or the reason why it gives none."""
    seen: set[tuple[str, str]] = set()
    for view in readable_jobs(repo.home, repo.progress.say):
        if view.spec.flow != "fix" or view.spec.origin.location != repo.source.location:
            continue
        if isinstance(found := _bug_of(view), str):
            yield found
        else:
            bug = (found.origin.base, found.report.text)
            yield "the same bug as a later job" if bug in seen else found
            seen.add(bug)


def _bug_of(view: JobView) -> Bug | str:
    spec, red = view.spec, next((gate for gate in view.gates if gate.name == "red"), None)
    if not (view.verdict and view.verdict.is_pass and view.delivered and red and spec.report):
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
