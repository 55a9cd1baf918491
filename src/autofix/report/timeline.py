"""A job's events, in words."""

from collections.abc import Iterator
from datetime import datetime

from autofix.contracts.model import Model
from autofix.host.redact import redact
from autofix.jobs import events as ev
from autofix.jobs.events import MAIN, Event, Key
from autofix.jobs.record import Job
from autofix.jobs.spec import Attempt


class Entry(Model):
    at: datetime
    type: str
    text: str


def timeline(job: Job) -> list[Entry]:
    entries, attempts = [], 0
    for event in job.events():
        if attempt := Attempt.made_in(event):
            attempts += 1
            lines = [f"attempt {attempts} ({attempt.kind}) is tree {attempt.tree[:10]}"]
        else:
            lines = [*_gates(event), *filter(None, [_of_a_step(event) or _of_the_job(event)])]
        entries += [Entry(at=event.at, type=event.type, text=redact(line)) for line in lines]
    return entries


def _gates(event: Event) -> Iterator[str]:
    if isinstance(event, ev.StepDone | ev.Reopened | ev.Halted):
        yield from (f"{gate.name} {gate.status}: {gate.message}" for gate in event.gates)


def _of_a_step(event: Event) -> str | None:
    match event:
        case ev.StepDone():
            return f"{_name(event.key)} done"
        case ev.Reopened():
            return f"back to {_name(event.keys[0])}"
        case ev.TaskIssued():
            return f"task {event.task_id} issued"
        case ev.TaskAnswered(answer=answer):
            return f"task {event.task_id} answered {answer.status}: {answer.summary}".removesuffix(": ")
        case ev.Halted():
            return f"blocked at {_name(event.key)} ({event.reason_code})" + (
                "" if event.gates else f": {event.message}"
            )
        case ev.ApprovalAsked():
            return f"waiting for approval: {event.gate}"
    return None


def _of_the_job(event: Event) -> str | None:
    match event:
        case ev.Approved():
            return f"approved: {event.gate}"
        case ev.FeedbackGiven():
            return f"feedback: {event.text}"
        case ev.Cancelled(reason=str(reason)):
            return f"cancelled: {reason}"
        case ev.StepBegan() | ev.Noted() | ev.Spent():
            return None
    return event.type.replace("_", " ")


def _name(key: Key) -> str:
    return key.stage if key.slot == MAIN else f"{key.stage} ({key.slot})"
