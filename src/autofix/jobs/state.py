"""Compute a job's state from its events."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import JsonValue

from autofix.contracts.gates import GateResult
from autofix.contracts.model import M
from autofix.contracts.tasks import Answer, Usage
from autofix.jobs import events as ev
from autofix.jobs.events import Event, Key
from autofix.jobs.spec import Attempt


@dataclass
class Step:
    done: bool = False
    output: Attempt | JsonValue = None
    """The output from the last time that the step was done, so that a reopened step can build on it."""
    gates: tuple[GateResult, ...] = ()
    task: ev.TaskIssued | None = None
    """The task that waits for an answer."""
    answer: Answer | None = None
    approval: ev.ApprovalAsked | None = None
    feedback: str | None = None
    failed_attempts: int = 0

    @property
    def is_waiting(self) -> bool:
        return bool(self.task or self.approval)


@dataclass
class State:
    started_at: datetime
    resumed_at: datetime
    """When a person last set the job going. Its time limit counts from here."""
    events: Sequence[Event] = ()
    """The events that this state was computed from."""
    spec: dict[str, JsonValue] = field(default_factory=dict)
    round: int = 1
    steps: defaultdict[Key, Step] = field(default_factory=lambda: defaultdict(Step))
    position: Key | None = None
    """The step last done or waited on."""
    running: Key | None = None
    halt: ev.Halted | None = None
    retries: int = 0
    tasks_issued: int = 0
    approved: dict[str, ev.Approved] = field(default_factory=dict)
    """The approvals given so far, by fingerprint."""
    user_feedback: list[str] = field(default_factory=list)
    heard: int = 0
    notes: dict[str, JsonValue] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)
    interrupted: bool = False
    ended: bool = False
    cancelled: ev.Cancelled | None = None

    @property
    def open_tasks(self) -> list[ev.TaskIssued]:
        return sorted((step.task for step in self.steps.values() if step.task), key=lambda task: task.at)

    @property
    def approval(self) -> ev.ApprovalAsked | None:
        return next((step.approval for step in self.steps.values() if step.approval), None)

    @property
    def has_unsaved_work(self) -> bool:
        """Say whether a workspace may hold files that no step has taken in."""
        return any(step.task or (step.answer and not step.done) for step in self.steps.values())

    @property
    def unheard_feedback(self) -> list[str]:
        return self.user_feedback[self.heard :]

    def note(self, name: str, model: type[M]) -> M | None:
        value = self.notes.get(name)
        return None if value is None else model.model_validate(value)


def fold(events: Sequence[Event]) -> State:
    state = State(started_at=events[0].at, resumed_at=events[0].at, events=events)
    for event in events:
        for apply in (_apply_to_steps, _apply_to_progress, _apply_to_facts):
            apply(state, event)
    return state


def _apply_to_steps(state: State, event: Event) -> None:
    match event:
        case ev.StepDone(key=key):
            step = state.steps[key]
            step.done, step.output, step.feedback = True, event.output, None
            step.gates = event.gates
        case ev.TaskIssued(key=key):
            state.steps[key].task = event
            state.tasks_issued += 1
            state.heard = max(state.heard, event.heard)
        case ev.TaskAnswered():
            for step in state.steps.values():
                if step.task and step.task.task_id == event.task_id:
                    step.task, step.answer = None, event.answer
        case ev.ApprovalAsked(key=key):
            state.steps[key].approval = event
        case ev.Reopened():
            _reopen(state, event)
        case ev.Halted(key=key):
            state.steps[key].gates = event.gates or state.steps[key].gates


def _reopen(state: State, event: ev.Reopened) -> None:
    for key in event.keys:
        old = state.steps[key]
        state.steps[key] = Step(output=old.output, failed_attempts=old.failed_attempts)
    state.steps[event.keys[0]].feedback = event.feedback
    state.steps[event.keys[0]].failed_attempts += event.counts
    if event.by:
        state.steps[event.by].gates = event.gates
    state.ended = False


def _apply_to_progress(state: State, event: Event) -> None:
    match event:
        case ev.StepBegan():
            state.running, state.interrupted = event.key, False
        case ev.StepDone() | ev.TaskIssued() | ev.ApprovalAsked():
            state.running, state.position = None, event.key
        case ev.Reopened():
            state.running = None
        case ev.Halted():
            state.running, state.halt = None, event
        case ev.Resumed() | ev.Approved() | ev.RoundOpened():
            _resume(state, event)
        case ev.Interrupted():
            state.running, state.interrupted = None, True
        case ev.Ended():
            state.ended = True
        case ev.Cancelled():
            state.cancelled = event


def _resume(state: State, event: ev.Resumed | ev.Approved | ev.RoundOpened) -> None:
    state.resumed_at, state.interrupted = event.at, False
    for step in state.steps.values():
        step.approval = None  # the step runs again, and sees for itself what is approved
    if isinstance(event, ev.Approved):
        state.approved[event.fingerprint] = event
        return
    if isinstance(event, ev.RoundOpened):
        state.round, state.ended = state.round + 1, False
    if state.halt and state.halt.retry:
        state.steps[state.halt.retry].failed_attempts = 0
        state.retries += 1
    state.halt = None


def _apply_to_facts(state: State, event: Event) -> None:
    match event:
        case ev.Started() | ev.Amended():
            state.spec = event.spec
        case ev.FeedbackGiven():
            state.user_feedback.append(event.text)
        case ev.Noted():
            state.notes[event.name] = event.value
        case ev.Spent():
            state.usage += event.usage
