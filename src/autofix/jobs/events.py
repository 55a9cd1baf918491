"""The events that a job can record. They hold only ids and relative paths, so that its folder can move."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from pydantic import Field, JsonValue

from autofix.contracts.actions import ApprovalParts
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


class Event(Model):
    """The base of all events. Each direct subclass is stored and read back under its own `type`."""

    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    type: str


class Started(Event):
    type: Literal["started"] = "started"
    spec: dict[str, JsonValue]
    """The job's spec, as JSON. The engine does not look inside."""


class Amended(Event):
    type: Literal["amended"] = "amended"
    spec: dict[str, JsonValue]


class StepBegan(Event):
    type: Literal["step_began"] = "step_began"
    key: Key


class StepDone(Event):
    type: Literal["step_done"] = "step_done"
    key: Key
    output: Attempt | JsonValue = Field(default=None, union_mode="left_to_right")
    gates: tuple[GateResult, ...] = ()

    @property
    def attempt(self) -> Attempt | None:
        """Return the attempt at the change that this step took in. A challenger's tests are not one."""
        return self.output if isinstance(self.output, Attempt) and self.output.kind != CHALLENGE else None


class Reopened(Event):
    """The steps in `keys` must run again: first the one that gets the feedback, then all that built on it."""

    type: Literal["reopened"] = "reopened"
    keys: tuple[Key, ...]
    feedback: str | None
    counts: bool = False
    """Whether it uses up an attempt."""
    by: Key | None = None
    gates: tuple[GateResult, ...] = ()


class TaskIssued(Event):
    type: Literal["task_issued"] = "task_issued"
    key: Key
    task_id: str
    kind: str
    nonce: str
    instructions: str
    feedback: str | None
    heard: int
    """How many pieces of the user's feedback the instructions hold."""
    instructions_for_person: str | None = None
    """These stand beside `instructions` if a person has the task, since `resume` may still hand it to an agent."""


class TaskAnswered(Event):
    type: Literal["task_answered"] = "task_answered"
    task_id: str
    answer: Answer
    was_launched: bool = False
    """autofix started the agent that answered."""


class Halted(Event):
    type: Literal["halted"] = "halted"
    key: Key
    reason_code: str
    message: str
    exit_code: Exit
    retry: Key | None
    """The step to retry, or None if trying again cannot help."""
    gates: tuple[GateResult, ...] = ()


class Resumed(Event):
    """The job is no longer blocked, and its time limit starts anew."""

    type: Literal["resumed"] = "resumed"


class Interrupted(Event):
    type: Literal["interrupted"] = "interrupted"


class ApprovalAsked(Event):
    type: Literal["approval_asked"] = "approval_asked"
    key: Key
    gate: str
    summary: str
    fingerprint: str
    parts: ApprovalParts | None = None
    """These make up `summary` if it shows a patch. Jobs stored by earlier versions have only `summary`."""


class Approved(Event):
    type: Literal["approved"] = "approved"
    gate: str
    fingerprint: str
    feedback: str | None = None
    just_once: bool = False
    """This approval to publish holds although the repository is not under `publish_to`."""


class FeedbackGiven(Event):
    type: Literal["feedback_given"] = "feedback_given"
    text: str


class RoundOpened(Event):
    type: Literal["round_opened"] = "round_opened"


class Noted(Event):
    """A fact under a name, such as the intent or the outcome of an outside effect. The latest one holds."""

    type: Literal["noted"] = "noted"
    name: str
    value: JsonValue


class Spent(Event):
    type: Literal["spent"] = "spent"
    usage: Usage


class Ended(Event):
    type: Literal["ended"] = "ended"


class Cancelled(Event):
    type: Literal["cancelled"] = "cancelled"
    reason: str | None
