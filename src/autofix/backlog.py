"""Fix several issues side by side, under one budget. The jobs are the only state, so running it again continues."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from autofix.config.load import load_user_config
from autofix.contracts.actions import Status
from autofix.contracts.errors import AutofixError, EnvironmentFault, Exit, InputError, Stopped
from autofix.contracts.model import Model
from autofix.contracts.progress import Progress
from autofix.contracts.publishing import IssueRef
from autofix.contracts.reports import BugReport
from autofix.forges import connect, pulls
from autofix.forges.urls import issue_url
from autofix.host import locks, stop
from autofix.host.home import Home
from autofix.jobs.catalog import all_jobs
from autofix.jobs.record import Job
from autofix.report.job_view import JobView
from autofix.runtime import control, remotes
from autofix.runtime.context import JobContext
from autofix.runtime.job_requests import FixRequest, ProjectOptions, validated_agent
from autofix.runtime.run_loop import drive
from autofix.runtime.start import JobStarter

_ERRORS_THAT_STOP_ALL = ("dirty_source", "no_sandbox", "unknown_sandbox")


class IssueRow(Model):
    issue_url: str
    outcome: str
    """This is a verdict, a reason code, `approval_required`, `has_pull_request`, `running` or `budget_spent`."""
    skipped: bool
    """This is true if this run did no work on the issue."""
    message: str | None = None
    pull_request_url: str | None = None
    job: Status | None = None
    exit_code: Exit = Exit.OK


class BacklogResult(Model):
    issues: tuple[IssueRow, ...]
    cost_usd: float
    """This is the cost that agents reported during this run."""

    @property
    def exit_code(self) -> Exit:
        codes = {row.exit_code for row in self.issues}
        worst_first = (Exit.USAGE, Exit.REJECTED, Exit.ENVIRONMENT, Exit.NEEDS_PERSON)
        return next((code for code in worst_first if code in codes), Exit.OK)


def issues_named(home: Home, options: ProjectOptions, names: Sequence[str], labels: Sequence[str]) -> list[IssueRef]:
    """Return the issues given by number or URL, then the open ones with any of the labels, oldest first."""
    if words := [name for name in names if not remotes.names_an_issue(name)]:
        message = f"{words[0]!r} is not an issue's number or URL. Put a description in one pair of quotes."
        raise InputError("usage", message)
    found = [remotes.locate(home, options.source_path, options.repo_url, name)[1] for name in names]
    if labels:
        source, _ = remotes.locate(home, options.source_path, options.repo_url)
        if not (upstream := remotes.upstream_of(source, load_user_config(home.config_file).forges)):
            raise InputError("no_forge", f"{source.location} has no remote on a forge. Name one with --repo-url.")
        forge = connect(upstream.repository)
        numbers = {number for label in labels for number in forge.labelled_issues(label)}
        found += [IssueRef(repository=upstream.repository, number=number) for number in sorted(numbers)]
    return list({issue.key: issue for issue in found if issue}.values())


@dataclass(frozen=True)
class _RunningJob:
    issue: IssueRef
    job: Job
    cost_before: float

    def cost(self) -> float:
        return _cost(self.job) - self.cost_before


class Backlog:
    def __init__(
        self,
        home: Home,
        request: FixRequest,
        progress_of: Callable[[IssueRef], Progress],
        confirm: Callable[[str], bool],
    ) -> None:
        """Use `request` for every job. Its cost limit is the total, and each job also keeps its usual limit."""
        if request.agent and validated_agent(request.agent, home).needs_the_terminal:
            raise InputError("usage", "An agent that needs the terminal takes one issue at a time.")
        limits = dict(request.limits)
        self._budget = limits.pop("max_cost", load_user_config(home.config_file).limits.max_cost)
        self._home, self._request, self._progress_of = home, replace(request, limits=limits), progress_of
        self._confirm = cache(confirm)
        self._open_pulls = cache(lambda repository: pulls.open_pulls_by_issue(connect(repository)))
        self._running: dict[Future[IssueRow], _RunningJob] = {}
        self._rows: dict[str, IssueRow] = {}
        self._finished_cost = 0.0
        self._out_of_budget = threading.Event()

    def run(self, issues: Sequence[IssueRef], at_once: int) -> BacklogResult:
        with closing(stop.ThreadPool(at_once)) as pool:
            for issue in issues:
                self._wait_until_fewer_than(at_once)
                self._start_or_skip(issue, pool)
            self._wait_until_fewer_than(1)
        return BacklogResult(issues=tuple(self._rows[issue.key] for issue in issues), cost_usd=self._finished_cost)

    def _wait_until_fewer_than(self, count: int) -> None:
        while True:
            for future in [future for future in self._running if future.done()]:
                run = self._running.pop(future)
                self._rows[run.issue.key] = future.result()
                self._finished_cost += run.cost()
            if self._finished_cost + sum(run.cost() for run in self._running.values()) >= self._budget:
                self._out_of_budget.set()
            if len(self._running) < count:
                return
            wait(self._running, stop.POLL_SECONDS, FIRST_COMPLETED)

    def _start_or_skip(self, issue: IssueRef, pool: stop.ThreadPool) -> None:
        try:
            with locks.hold(self._home.locks / "backlog.lock"):  # two backlogs must not both start it
                found = self._job_or_row(issue)
        except AutofixError as error:
            if error.reason_code in _ERRORS_THAT_STOP_ALL:
                raise
            found = _error_row(issue, error)
        if isinstance(found, IssueRow):
            self._rows[issue.key] = found
        else:
            run = _RunningJob(issue, found, _cost(found))
            self._running[pool.submit(self._work_on, run)] = run

    def _job_or_row(self, issue: IssueRef) -> Job | IssueRow:
        job = next((job for job in all_jobs(self._home) if _issue_of(job.folder) == issue.key), None)
        if job and not _can_go_on(JobView.of(job)):
            return _row(issue, JobView.of(job), skipped=True)
        if not job and (url := self._open_pulls(issue.repository).get(issue.number)):
            return IssueRow(issue_url=issue_url(issue), outcome="has_pull_request", skipped=True, pull_request_url=url)
        if self._out_of_budget.is_set():
            return _unfinished(issue, job, skipped=True)
        starter = JobStarter(self._home, self._progress_of(issue), self._confirm)
        return job or starter.fix(replace(self._request, report=BugReport(text=issue_url(issue))))

    def _work_on(self, run: _RunningJob) -> IssueRow:
        context = JobContext(self._home, run.job, self._progress_of(run.issue))
        try:
            if context.read_view().state.position or context.read_view().state.halt:
                control.resume(context, control.Amendment(yes=self._request.yes))
            # Only agents cost money, so a job that is being checked or published goes on.
            with stop.when(lambda: self._out_of_budget.is_set() and bool(run.job.state().open_tasks)):
                drive(context)
        except Stopped:
            return _unfinished(run.issue, run.job, skipped=False)
        except AutofixError as error:
            return _error_row(run.issue, error)
        row = _row(run.issue, context.read_view(), skipped=False)
        context.progress.say(row.outcome.replace("_", " "))
        return row


@cache
def _issue_of(folder: Path) -> str | None:
    with suppress(AutofixError):  # one damaged job must not stop the others
        issue = JobView.of(Job(folder)).spec.issue
        return issue.key if issue else None
    return None


def _can_go_on(view: JobView) -> bool:
    """Say whether to continue the job. An outage may be over by now, but what an agent or a gate decided stands."""
    halt = view.state.halt
    has_fault = bool(halt and halt.retry and halt.exit_code is Exit.ENVIRONMENT and not view.state.cancelled)
    return bool(view.spec.agent) and not view.job.is_active() and (has_fault or not view.is_at_rest)


def _cost(job: Job) -> float:
    return job.state().usage.cost_usd or 0


def _row(issue: IssueRef, view: JobView, *, skipped: bool) -> IssueRow:
    status = view.status()
    waiting = "approval_required" if view.state.approval else None
    return IssueRow(
        issue_url=issue_url(issue),
        outcome=status.block_reason or waiting or status.verdict or status.state,
        skipped=skipped,
        message=status.block_message,
        pull_request_url=status.pull_request_url,
        job=status,
        exit_code=view.exit_code if view.is_at_rest else Exit.OK,
    )


def _unfinished(issue: IssueRef, job: Job | None, *, skipped: bool) -> IssueRow:
    error = EnvironmentFault("budget_spent", "The budget is spent. Run the command again to go on.")
    status = JobView.of(job).status() if job else None
    return _error_row(issue, error).model_copy(update={"skipped": skipped, "job": status})


def _error_row(issue: IssueRef, error: AutofixError) -> IssueRow:
    url = issue_url(issue)
    return IssueRow(
        issue_url=url, outcome=error.reason_code, skipped=True, message=error.message, exit_code=error.exit_code
    )
