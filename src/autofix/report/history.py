"""Put a job's events into words, for `autofix log`, the server, the report's timeline and autopilot's `state.md`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.model import Model
from autofix.contracts.tasks import AnswerStatus
from autofix.host.redact import redact
from autofix.jobs import events as ev
from autofix.jobs.events import MAIN, Event, Key
from autofix.report.activities import activity

_WORST_FIRST = {
    GateStatus.FAILED: "Failed",
    GateStatus.ERROR: "Could not run",
    GateStatus.REVIEW: "For review",
    GateStatus.PASSED: "Passed",
}
_MILESTONE_STAGES = {"workspace_ready": "Set-up", "source_delivery": "Delivery"}
_JOB_EVENTS = {
    "started": "The job started",
    "amended": "The job's settings were changed",
    "resumed": "The job was resumed",
    "interrupted": "The job was interrupted",
    "round_opened": "A new round began",
    "ended": "The job ended",
}


@dataclass(frozen=True)
class HistoryEntry:
    """One event of a job, in words."""

    event: Event
    began_at: datetime
    """When the step or task that the event ends began. For any other event, its own time."""
    label: str
    """What happened, in autofix's own words."""
    detail: str = ""
    """What an agent, a person or a failure said. It is untrusted text."""

    @property
    def gates(self) -> Sequence[GateResult]:
        return self.event.gates if isinstance(self.event, ev.StepDone | ev.Reopened | ev.Halted) else ()

    @property
    def is_notable(self) -> bool:
        """Say whether a short history shows it: an agent answered, a person acted or the job stopped."""
        return isinstance(self.event, ev.TaskAnswered | ev.Halted | ev.Approved | ev.FeedbackGiven | ev.Cancelled)


class LogLine(Model):
    """One line of `autofix log` or of the server's transcript."""

    at: datetime
    type: str
    text: str


class Milestone(Model):
    """One row of the report's timeline: a period of work, or a single event."""

    began_at: datetime
    ended_at: datetime
    label: str
    detail: str = ""
    status: GateStatus | None = None
    """The worst status of the gates that ran in this period."""


def history(events: Sequence[Event]) -> Iterator[HistoryEntry]:
    """Yield an entry for each event that means something to a person."""
    step_starts: dict[Key | None, datetime] = {}
    tasks: dict[str, ev.TaskIssued] = {}
    attempts = 0
    for event in events:
        match event:
            case ev.StepBegan():
                step_starts[event.key] = event.at
            case ev.TaskIssued():
                tasks[event.task_id] = event
                yield HistoryEntry(event, event.at, f"An agent got task {event.task_id}: {_step(event.key)}")
            case ev.TaskAnswered(answer=answer):
                task = tasks[event.task_id]
                ending = "finished" if answer.status is AnswerStatus.DONE else f"answered {answer.status} while"
                yield HistoryEntry(event, task.at, f"The agent {ending} {_step(task.key)}", answer.summary.strip())
            case ev.StepDone() if attempt := event.attempt:
                attempts += 1
                label = f"Saved attempt {attempts} ({attempt.kind}) as tree {attempt.tree[:10]}"
                yield HistoryEntry(event, event.at, label)
            case ev.StepDone(key=key) | ev.Reopened(by=key) | ev.Halted(key=key):
                yield HistoryEntry(event, step_starts.get(key, event.at), *_words(event))
            case ev.Noted() | ev.Spent():
                pass
            case _:
                yield HistoryEntry(event, event.at, *_words(event))


def log_lines(events: Sequence[Event]) -> Iterator[LogLine]:
    """Yield the whole history with a line for each gate, and with secrets masked."""
    for entry in history(events):
        lines = [f"{gate.name} {gate.status}: {gate.message}" for gate in entry.gates]
        lines.append(f"{entry.label}: {entry.detail}" if entry.detail else entry.label)
        yield from (LogLine(at=entry.event.at, type=entry.event.type, text=redact(line)) for line in lines)


def milestones(events: Sequence[Event]) -> Iterator[Milestone]:
    """Yield the short history that the report shows, with the gates of one step taken together."""
    for entry in history(events):
        event, status = entry.event, None
        if ran := [gate for gate in entry.gates if gate.status is not GateStatus.SKIPPED]:
            worst = min(ran, key=lambda gate: list(_WORST_FIRST).index(gate.status))
            status, detail = worst.status, "" if worst.status is GateStatus.PASSED else worst.message
            label = f"{_WORST_FIRST[status]}: {', '.join(gate.name for gate in ran if gate.status is status)}"
        elif isinstance(event, ev.StepDone) and event.key.stage in _MILESTONE_STAGES:
            label, detail = _MILESTONE_STAGES[event.key.stage], ""
        elif entry.is_notable:
            # A report is passed on. Why a job once stopped, and a remark on an approval, stay on this machine.
            is_private = isinstance(event, ev.Halted | ev.Approved)
            label, detail = entry.label, "" if is_private else entry.detail.partition("\n")[0]
        else:
            continue
        yield Milestone(began_at=entry.began_at, ended_at=event.at, label=label, detail=detail, status=status)


def _words(event: Event) -> tuple[str, str]:
    """Return the label and the detail of an event that is understood without the earlier ones."""
    match event:
        case ev.StepDone():
            return f"Finished {_step(event.key)} [{event.key.stage}]", ""  # `retry --stage` takes this name
        case ev.Reopened():
            return f"Went back to {_step(event.keys[0])}", ""
        case ev.Halted():
            return f"Blocked while {_step(event.key)} ({event.reason_code})", "" if event.gates else event.message
        case ev.ApprovalAsked():
            return f"Asked for approval ({event.gate})", ""
        case ev.Approved():
            return f"A person approved ({event.gate})", event.feedback or ""
        case ev.FeedbackGiven():
            return "The user gave feedback", event.text
        case ev.Cancelled():
            return "The job was cancelled", event.reason or ""
    return _JOB_EVENTS[event.type], ""


def _step(key: Key) -> str:
    return activity(key.stage) if key.slot == MAIN else f"{activity(key.stage)} ({key.slot})"
