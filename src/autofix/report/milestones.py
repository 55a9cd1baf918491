"""The few events of a job that a reader of its report cares about."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.tasks import AnswerStatus
from autofix.jobs import events as ev
from autofix.jobs.events import Event, Key
from autofix.report.data import Milestone

_WORST_FIRST = {
    GateStatus.FAILED: "Failed",
    GateStatus.ERROR: "Stopped",
    GateStatus.REVIEW: "For review",
    GateStatus.PASSED: "Passed",
}
_STEPS = {"workspace_ready": "Set-up", "source_delivery": "Delivery"}
_TASKS = {
    "reproduce": "The agent writes a test",
    "repair": "The agent writes a fix",
    "challenge": "A second agent writes tests",
    "design": "The agent writes a design",
    "acceptance": "Red writes acceptance tests",
    "implement": "Blue writes the code",
    "auto_fix": "Blue mends the code",
}


def milestones(events: Sequence[Event]) -> Iterator[Milestone]:
    steps: dict[Key | None, datetime] = {}
    tasks: dict[str, ev.TaskIssued] = {}
    for event in events:
        match event:
            case ev.StepBegan():
                steps[event.key] = event.at
            case ev.TaskIssued():
                tasks[event.task_id] = event
            case ev.TaskAnswered(answer=answer):
                task = tasks[event.task_id]
                said = answer.summary.strip().partition("\n")[0]
                ending = "" if answer.status is AnswerStatus.DONE else f"{answer.status.replace('_', ' ')}: "
                label = _TASKS.get(task.kind, f"An agent's {task.kind.replace('_', ' ')} task")
                yield Milestone(began_at=task.at, ended_at=event.at, label=label, detail=ending + said)
            case ev.StepDone(key=key) | ev.Reopened(by=key) | ev.Halted(key=key) if event.gates:
                yield from _of_gates(steps.get(key, event.at), event.at, event.gates)
            case ev.StepDone(key=key) if key.stage in _STEPS:
                yield Milestone(began_at=steps.get(key, event.at), ended_at=event.at, label=_STEPS[key.stage])
            case _ if moment := _moment(event):
                yield Milestone(began_at=event.at, ended_at=event.at, label=moment[0], detail=moment[1])


def _of_gates(began_at: datetime, ended_at: datetime, gates: Sequence[GateResult]) -> Iterator[Milestone]:
    if ran := [gate for gate in gates if gate.status is not GateStatus.SKIPPED]:
        worst = min(ran, key=lambda gate: list(_WORST_FIRST).index(gate.status))
        detail = "" if worst.status is GateStatus.PASSED else worst.message
        alike = ", ".join(gate.name for gate in ran if gate.status is worst.status)
        label = f"{_WORST_FIRST[worst.status]}: {alike}"
        yield Milestone(began_at=began_at, ended_at=ended_at, label=label, detail=detail, status=worst.status)


def _moment(event: Event) -> tuple[str, str] | None:
    match event:
        case ev.Halted():
            return "Blocked", event.reason_code.replace("_", " ")
        case ev.Approved():
            return "A person approves", event.gate.replace("-", " ")
        case ev.FeedbackGiven():
            return "Feedback", event.text
        case ev.Cancelled():
            return "Cancelled", event.reason or ""
    return None
