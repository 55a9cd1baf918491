"""The events that a job can record. They hold only ids and relative paths, so that its folder can move."""

from datetime import UTC, datetime
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, JsonValue

from autofix.contracts.approvals import ApprovalParts
from autofix.contracts.errors import Exit
from autofix.contracts.gates import GateResult
from autofix.contracts.model import Model
from autofix.contracts.tasks import Answer, Usage
from autofix.jobs.spec import CHALLENGE, Attempt

MAIN = "main"


class Key(NamedTuple):
    """The name of a step. Steps that run side by side differ in their slot, and each slot has its own workspace."""

    round: int
    stage: str
    slot: str = MAIN


class BaseEvent(Model):
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Started(BaseEvent):
    type: Literal["started"] = "started"
    spec: dict[str, JsonValue]
    """The job's spec, as JSON. The engine does not look inside."""


class Amended(BaseEvent):
    type: Literal["amended"] = "amended"
    spec: dict[str, JsonValue]


class StepBegan(BaseEvent):
    type: Literal["step_began"] = "step_began"
    key: Key


class StepDone(BaseEvent):
    type: Literal["step_done"] = "step_done"
    key: Key
    output: Attempt | JsonValue = Field(default=None, union_mode="left_to_right")
    gates: tuple[GateResult, ...] = ()

    @property
    def attempt(self) -> Attempt | None:
        """Return the attempt at the change that this step took in. A challenger's tests are not one."""
        return self.output if isinstance(self.output, Attempt) and self.output.kind != CHALLENGE else None


class Reopened(BaseEvent):
    """The steps in `keys` must run again: first the one that gets the feedback, then all that built on it."""

    type: Literal["reopened"] = "reopened"
    keys: tuple[Key, ...]
    feedback: str | None
    counts: bool = False
    """Whether it uses up an attempt."""
    by: Key | None = None
    gates: tuple[GateResult, ...] = ()


class TaskIssued(BaseEvent):
    type: Literal["task_issued"] = "task_issued"
    key: Key
    task_id: str
    kind: str
    nonce: str
    instructions: str
    feedback: str | None
    heard: int
    """How many pieces of the user's feedback the instructions hold."""


class TaskAnswered(BaseEvent):
    type: Literal["task_answered"] = "task_answered"
    task_id: str
    answer: Answer


class Halted(BaseEvent):
    type: Literal["halted"] = "halted"
    key: Key
    reason_code: str
    message: str
    exit_code: Exit
    retry: Key | None
    """The step to retry, or None if trying again cannot help."""
    gates: tuple[GateResult, ...] = ()


class Resumed(BaseEvent):
    """The job is no longer blocked, and its time limit starts anew."""

    type: Literal["resumed"] = "resumed"


class Interrupted(BaseEvent):
    type: Literal["interrupted"] = "interrupted"


class ApprovalAsked(BaseEvent):
    type: Literal["approval_asked"] = "approval_asked"
    key: Key
    gate: str
    summary: str
    fingerprint: str
    parts: ApprovalParts | None = None
    """These make up `summary` if it shows a patch. Jobs stored by earlier versions have only `summary`."""


class Approved(BaseEvent):
    type: Literal["approved"] = "approved"
    gate: str
    fingerprint: str
    feedback: str | None = None


class FeedbackGiven(BaseEvent):
    type: Literal["feedback_given"] = "feedback_given"
    text: str


class RoundOpened(BaseEvent):
    type: Literal["round_opened"] = "round_opened"


class Noted(BaseEvent):
    """A fact under a name, such as the intent or the outcome of an outside effect. The latest one holds."""

    type: Literal["noted"] = "noted"
    name: str
    value: JsonValue


class Spent(BaseEvent):
    type: Literal["spent"] = "spent"
    usage: Usage


class Ended(BaseEvent):
    type: Literal["ended"] = "ended"


class Cancelled(BaseEvent):
    type: Literal["cancelled"] = "cancelled"
    reason: str | None


Event = Annotated[
    Started
    | Amended
    | StepBegan
    | StepDone
    | Reopened
    | TaskIssued
    | TaskAnswered
    | Halted
    | Resumed
    | Interrupted
    | ApprovalAsked
    | Approved
    | FeedbackGiven
    | RoundOpened
    | Noted
    | Spent
    | Ended
    | Cancelled,
    Field(discriminator="type"),
]
