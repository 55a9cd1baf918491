"""All that can happen to a job. Events hold ids and relative paths only, so that a job's folder can move."""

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
    """Names a step. Steps that run side by side differ in their slot, and each slot has its own workspace."""

    round: int
    stage: str
    slot: str = MAIN


class Moment(Model):
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Started(Moment):
    type: Literal["started"] = "started"
    spec: dict[str, JsonValue]
    """What the flow froze. The engine does not look inside."""


class Amended(Moment):
    type: Literal["amended"] = "amended"
    spec: dict[str, JsonValue]


class StepBegan(Moment):
    type: Literal["step_began"] = "step_began"
    key: Key


class StepDone(Moment):
    type: Literal["step_done"] = "step_done"
    key: Key
    output: Attempt | JsonValue = Field(default=None, union_mode="left_to_right")
    gates: tuple[GateResult, ...] = ()

    @property
    def attempt(self) -> Attempt | None:
        """Return the attempt at the change that this step took in. A challenger's tests are not one."""
        return self.output if isinstance(self.output, Attempt) and self.output.kind != CHALLENGE else None


class Reopened(Moment):
    """`keys` must run again: first the one that gets the feedback, then all that built on it."""

    type: Literal["reopened"] = "reopened"
    keys: tuple[Key, ...]
    feedback: str | None
    counts: bool = False
    """Whether it uses up an attempt."""
    by: Key | None = None
    gates: tuple[GateResult, ...] = ()


class TaskIssued(Moment):
    type: Literal["task_issued"] = "task_issued"
    key: Key
    task_id: str
    kind: str
    nonce: str
    instructions: str
    feedback: str | None
    heard: int
    """How many pieces of the user's feedback the instructions hold."""


class TaskAnswered(Moment):
    type: Literal["task_answered"] = "task_answered"
    task_id: str
    answer: Answer


class Halted(Moment):
    type: Literal["halted"] = "halted"
    key: Key
    reason_code: str
    message: str
    exit_code: Exit
    retry: Key | None
    """None if trying again cannot help."""
    gates: tuple[GateResult, ...] = ()


class Resumed(Moment):
    """Lifts a halt and starts the time limit anew."""

    type: Literal["resumed"] = "resumed"


class Interrupted(Moment):
    type: Literal["interrupted"] = "interrupted"


class ApprovalAsked(Moment):
    type: Literal["approval_asked"] = "approval_asked"
    key: Key
    gate: str
    summary: str
    fingerprint: str
    parts: ApprovalParts | None = None
    """These make up `summary` if it shows a patch. Jobs stored by earlier versions have only `summary`."""


class Approved(Moment):
    type: Literal["approved"] = "approved"
    gate: str
    fingerprint: str
    feedback: str | None = None


class FeedbackGiven(Moment):
    type: Literal["feedback_given"] = "feedback_given"
    text: str


class RoundOpened(Moment):
    type: Literal["round_opened"] = "round_opened"


class Noted(Moment):
    """A fact under a name, such as the intent or the outcome of an outside effect. The latest one holds."""

    type: Literal["noted"] = "noted"
    name: str
    value: JsonValue


class Spent(Moment):
    type: Literal["spent"] = "spent"
    usage: Usage


class Ended(Moment):
    type: Literal["ended"] = "ended"


class Cancelled(Moment):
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
