"""Read a pull request's CI and its review, and hand what they ask for to the agent."""

import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from autofix.contracts.errors import InputError
from autofix.contracts.forges import CiState, PullRequest
from autofix.contracts.model import Model
from autofix.contracts.publishing import JobCi
from autofix.flows import prompts
from autofix.flows.bench import Bench
from autofix.flows.standing import Standing, fingerprint
from autofix.forges import ci, connect, pulls
from autofix.forges.base import Forge
from autofix.host import stop
from autofix.host.scanner import register_secrets
from autofix.host.text import plain
from autofix.jobs import events as ev
from autofix.jobs.state import State

T = TypeVar("T")

POLL_SECONDS = 15
START_SECONDS = 180
"""How long a wait gives CI to show up at all."""
MOST_CHECKS = 5
MOST_COMMENTS = 30
_HANDED_OVER = "handed-over"


class HandedOver(Model):
    marks: tuple[str, ...] = ()


def ci_report(bench: Bench, wait_seconds: float = 0) -> JobCi:
    """Of the delivered commit. A wait ends when CI has settled or needs a person."""
    forge, number, commit = _published(bench.now)
    began = time.monotonic()
    while True:
        report = ci.report(forge, forge.pull(number), commit)
        patience = {CiState.RUNNING: wait_seconds, CiState.ABSENT: min(wait_seconds, START_SECONDS)}
        if (left := began + patience.get(report.state, 0) - time.monotonic()) <= 0:
            return JobCi(job_id=bench.job.id, **dict(report))
        stop.sleep(min(left, POLL_SECONDS))


def from_ci(bench: Bench) -> None:
    """Queue the failed checks as feedback."""
    forge, pull = _open_pull(bench.now)
    failed = {
        fingerprint(pull.head_commit, check.name): check
        for check in ci.report(forge, pull, pull.head_commit).checks
        if check.state is CiState.FAILED
    }
    _hand_over(
        bench,
        failed,
        lambda checks: prompts.render(
            "from-ci",
            checks=[(check, ci.log_tail(forge, check)) for check in checks[:MOST_CHECKS]],
            others=[check.name for check in checks[MOST_CHECKS:]],
        ),
    )


def from_review(bench: Bench) -> None:
    """Queue the unresolved comments of people with write access as feedback."""
    forge, pull = _open_pull(bench.now)
    comments = {fingerprint(each.id, each.body): each for each in pulls.review_comments(forge, pull.number)}
    _hand_over(bench, comments, lambda new: prompts.render("from-review", comments=new), most=MOST_COMMENTS)


def _hand_over(bench: Bench, items: Mapping[str, T], word: Callable[[list[T]], str], most: int | None = None) -> None:
    """Each item goes to the agent once, however often a person or a webhook asks."""

    def known(state: State) -> tuple[str, ...]:
        return (state.note(_HANDED_OVER, HandedOver) or HandedOver()).marks

    before = known(bench.job.state())
    if not (new := [mark for mark in items if mark not in before][:most]):
        return
    text = plain(word([items[mark] for mark in new]))
    register_secrets(bench.home, text)

    def queue(state: State) -> list[ev.Event]:
        if set(new) <= set(known(state)):
            return []
        marks = HandedOver(marks=(*known(state), *new)).model_dump(mode="json")
        return [ev.FeedbackGiven(text=text), ev.Noted(name=_HANDED_OVER, value=marks)]

    bench.job.decide(queue)


def _published(now: Standing) -> tuple[Forge, int, str]:
    if not (now.pull and now.delivered and now.delivered.commit):
        remedy = "Run `autofix publish`, or adopt one with `autofix checkout-pr URL`."
        raise InputError("not_published", f"Job {now.job.id} has no pull request. {remedy}")
    return connect(now.pull.repository), now.pull.number, now.delivered.commit


def _open_pull(now: Standing) -> tuple[Forge, PullRequest]:
    if now.state.cancelled:
        raise InputError("cancelled", f"Job {now.job.id} was cancelled. `autofix checkout-pr URL` starts a new one.")
    forge, number, _ = _published(now)
    pull = forge.pull(number)
    if pull.state != "open":
        raise InputError("pull_request_closed", f"{pull.url} is {pull.state}, so no commit can be added to it.")
    if pull.head_commit not in (each.commit for each in now.deliveries):
        remedy = f"Go on from there with `autofix checkout-pr {pull.url}`."
        raise InputError("branch_moved", f"{pull.head_branch} holds commits that this job has not proven. {remedy}")
    return forge, pull
