"""Read from a job's events how often work has gone back, and what the user has said since."""

from collections.abc import Callable, Sequence

from autofix.autopilot import ACCEPT, DESIGN_REVIEW, QA
from autofix.contracts.errors import InputError
from autofix.host.text import counted
from autofix.jobs import events as ev
from autofix.jobs.events import Event
from autofix.report.job_view import JobView

DESIGN_REVIEWS = 5
CHANGE_REQUESTED = "The user asks for a change: see their last point."


def since(events: Sequence[Event], is_start: Callable[[Event], bool]) -> Sequence[Event]:
    """Return the events after the last one that matches, or all if none does."""
    return events[max((place + 1 for place, event in enumerate(events) if is_start(event)), default=0) :]


def feedback_in(events: Sequence[Event]) -> list[str]:
    return [event.text for event in events if isinstance(event, ev.FeedbackGiven)]


def may_redesign(view: JobView) -> bool:
    done = [event.key.stage for event in _since_feedback(view) if isinstance(event, ev.StepDone)]
    return done.count(DESIGN_REVIEW) < DESIGN_REVIEWS


def may_auto_fix(view: JobView) -> bool:
    return sum(map(_is_auto_fix, _since_feedback(view))) < view.spec.settings.limits.attempts and _has_iterations(view)


def require_an_iteration(view: JobView) -> None:
    """Refuse feedback when no iteration is left. An answer to the agent's question needs no new one."""
    if _has_iterations(view) or (view.state.halt and view.state.halt.reason_code == "needs_info"):
        return
    raise InputError(
        "iteration_limit",
        f"Job {view.job.id} has used its {counted(view.spec.settings.limits.iterations, 'iteration')} "
        "(limits.iterations). Accept or cancel it, and start a new job for what is left.",
    )


def _has_iterations(view: JobView) -> bool:
    used = sum(_is_auto_fix(event) or _is_revision(event) for event in view.job.events())
    return used < view.spec.settings.limits.iterations


def _since_feedback(view: JobView) -> Sequence[Event]:
    """Return the events since the user's last feedback, which resets the count of rounds."""
    return since(view.job.events(), lambda event: isinstance(event, ev.FeedbackGiven))


def _is_auto_fix(event: Event) -> bool:
    return isinstance(event, ev.Reopened) and event.by is not None and event.by.stage.startswith(QA)


def _is_revision(event: Event) -> bool:
    is_refusal = isinstance(event, ev.Reopened) and event.by is not None and event.by.stage == ACCEPT
    return is_refusal or isinstance(event, ev.RoundOpened)
