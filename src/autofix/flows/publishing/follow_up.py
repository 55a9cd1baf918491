"""Read a pull request's CI and its review, and hand what they ask for to the agent."""

import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from autofix.contracts.errors import InputError
from autofix.contracts.forges import CiState, PullRequest
from autofix.contracts.model import Model
from autofix.contracts.publishing import JobCi
from autofix.forges import ci, connect, pulls
from autofix.forges.base import Forge
from autofix.host import stop
from autofix.host.scanner import register_secrets
from autofix.host.text import plain
from autofix.jobs import events as ev
from autofix.jobs.state import State
from autofix.report.job_view import JobView, fingerprint
from autofix.runtime import prompts
from autofix.runtime.context import JobContext
from autofix.runtime.control import Amendment, resume

T = TypeVar("T")

POLL_SECONDS = 15
START_SECONDS = 180
"""A wait for CI ends after this long if no check has appeared."""
MAX_CHECKS = 5
MAX_COMMENTS = 30
_QUEUED_NOTE = "handed-over"


class QueuedFeedback(Model):
    marks: tuple[str, ...] = ()


def ci_report(context: JobContext, wait_seconds: float = 0) -> JobCi:
    """Return the CI results of the delivered commit. A wait ends early when CI has finished or needs a person."""
    forge, number, commit = _published(context.read_view())
    began = time.monotonic()
    while True:
        report = ci.report(forge, forge.pull(number), commit)
        timeouts = {CiState.RUNNING: wait_seconds, CiState.ABSENT: min(wait_seconds, START_SECONDS)}
        if (left := began + timeouts.get(report.state, 0) - time.monotonic()) <= 0:
            return JobCi(job_id=context.job.id, **dict(report))
        stop.sleep(min(left, POLL_SECONDS))


def resume_from_forge(context: JobContext, amendment: Amendment, *, checks: bool, review: bool) -> None:
    """Resume with what the pull request's failed checks or its reviewers say."""
    if checks:
        from_ci(context)
    if review:
        from_review(context)
    if (state := context.job.state()).ended and not state.unheard_feedback:
        kinds = {"failed check": checks, "comment from anyone with write access": review}
        sought = " or ".join(name for name, is_asked in kinds.items() if is_asked)
        remedy = "`autofix ci` shows the checks, and `autofix revise` takes your own words."
        raise InputError("nothing_new", f"The pull request has no {sought} that the agent has not had. {remedy}")
    resume(context, amendment)


def from_ci(context: JobContext) -> None:
    """Queue the failed checks as feedback."""
    forge, pull = _open_pull(context.read_view())
    report = ci.report(forge, pull, pull.head_commit)
    failures = (check for check in report.checks if check.state is CiState.FAILED)
    failed = {fingerprint(pull.head_commit, check.name): check for check in failures}
    _queue_feedback(
        context,
        failed,
        lambda checks: prompts.render(
            "from-ci",
            checks=[(check, ci.log_tail(forge, check)) for check in checks[:MAX_CHECKS]],
            others=[check.name for check in checks[MAX_CHECKS:]],
        ),
    )


def from_review(context: JobContext) -> None:
    """Queue the unresolved comments of people with write access as feedback."""
    forge, pull = _open_pull(context.read_view())
    comments = {fingerprint(each.id, each.body): each for each in pulls.review_comments(forge, pull.number)}
    _queue_feedback(context, comments, lambda new: prompts.render("from-review", comments=new), limit=MAX_COMMENTS)


def _queue_feedback(
    context: JobContext, items: Mapping[str, T], render: Callable[[list[T]], str], limit: int | None = None
) -> None:
    """Queue the new items as feedback. Each goes to the agent once, however often a person or a webhook asks."""

    def known(state: State) -> tuple[str, ...]:
        return (state.note(_QUEUED_NOTE, QueuedFeedback) or QueuedFeedback()).marks

    before = known(context.job.state())
    if not (new := [mark for mark in items if mark not in before][:limit]):
        return
    text = plain(render([items[mark] for mark in new]))
    register_secrets(context.home, text)

    def queue(state: State) -> list[ev.Event]:
        if set(new) <= set(known(state)):
            return []
        marks = QueuedFeedback(marks=(*known(state), *new)).model_dump(mode="json")
        return [ev.FeedbackGiven(text=text), ev.Noted(name=_QUEUED_NOTE, value=marks)]

    context.job.decide(queue)


def _published(view: JobView) -> tuple[Forge, int, str]:
    if not (view.pull and view.delivered and view.delivered.commit):
        remedy = "Run `autofix publish`, or adopt one with `autofix checkout-pr URL`."
        raise InputError("not_published", f"Job {view.job.id} has no pull request. {remedy}")
    return connect(view.pull.repository), view.pull.number, view.delivered.commit


def _open_pull(view: JobView) -> tuple[Forge, PullRequest]:
    if view.state.cancelled:
        raise InputError("cancelled", f"Job {view.job.id} was cancelled. `autofix checkout-pr URL` starts a new one.")
    forge, number, _ = _published(view)
    pull = forge.pull(number)
    if pull.state != "open":
        raise InputError("pull_request_closed", f"{pull.url} is {pull.state}, so no commit can be added to it.")
    if pull.head_commit not in (each.commit for each in view.deliveries):
        remedy = f"Continue from those with `autofix checkout-pr {pull.url}`."
        raise InputError("branch_moved", f"{pull.head_branch} holds commits that this job has not proven. {remedy}")
    return forge, pull
