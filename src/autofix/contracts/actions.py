"""The answers of `next`, `status` and `verify`, and what a person is shown when asked for an approval."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from autofix.contracts.devices import DeviceRun
from autofix.contracts.gates import GateResult, GateStatus, Verdict
from autofix.contracts.model import Model
from autofix.contracts.sources import DeliveryStatus, LeftOutFile, SourceKind
from autofix.contracts.tasks import Task, Usage

_SEPARATOR = f"\n\n{'=' * 72}\n"


class Advanced(Model):
    kind: Literal["advanced"] = "advanced"
    job_id: str
    stage: str


class TaskPointer(Model):
    task_id: str
    stage: str
    task_file: str


class AgentRequired(Model):
    kind: Literal["agent_required"] = "agent_required"
    job_id: str
    stage: str
    """This is the task's kind."""
    task_file: str
    task: Task
    """The content of `task_file`."""
    open_tasks: tuple[TaskPointer, ...]


class ApprovalRequired(Model):
    kind: Literal["approval_required"] = "approval_required"
    job_id: str
    gate: str
    summary: str
    fingerprint: str


class Blocked(Model):
    kind: Literal["blocked"] = "blocked"
    job_id: str
    stage: str
    reason_code: str
    message: str
    recoverable: bool
    retry_stage: str | None


class GateLine(Model):
    name: str
    status: GateStatus
    reason_code: str | None
    message: str
    seconds: float


class Completed(Model):
    kind: Literal["completed"] = "completed"
    job_id: str
    verdict: Verdict
    final_commit: str | None
    branch: str | None
    report_path: str
    proof_path: str
    delivery_path: str | None
    backup_path: str | None
    pull_request_url: str | None
    left_out: tuple[LeftOutFile, ...] = ()
    """These new files of the agent's are not in the change."""
    gates: tuple[GateLine, ...] = ()
    not_checked: tuple[str, ...] = ()


Action = Annotated[Advanced | AgentRequired | ApprovalRequired | Blocked | Completed, Field(discriminator="kind")]


class Verification(Model):
    job_id: str
    verdict: Verdict
    tree: str
    gates: tuple[GateResult, ...]
    not_checked: tuple[str, ...] = ()
    report_path: str
    proof_path: str
    findings_patch_path: str | None = None
    """This patch adds the challenger's failing tests to the change."""
    test_patch_path: str | None = None
    """This patch adds the test that an agent wrote under `--write-test`. The verdict is about the change with it."""


class JobState(StrEnum):
    RUNNING = "running"
    WAITING = "waiting"
    BLOCKED = "blocked"
    ENDED = "ended"


class PublicationStatus(StrEnum):
    PENDING = "pending"
    PUBLISHED = "published"
    SKIPPED = "skipped"
    NOT_APPLICABLE = "not_applicable"
    FAILED = "failed"


class Status(Model):
    job_id: str
    flow: str
    title: str
    started_at: datetime
    round: int
    state: JobState
    stage: str
    verdict: Verdict | None
    block_reason: str | None
    block_message: str | None
    retry_stage: str | None
    source: str
    source_kind: SourceKind
    branch: str | None
    final_commit: str | None
    delivery_status: DeliveryStatus
    publication_status: PublicationStatus
    publish_decision: str | None
    pull_request_url: str | None
    delivery_path: str | None
    verified_copy_path: str | None
    backup_path: str | None
    gates: tuple[GateLine, ...]
    not_checked: tuple[str, ...] = ()
    running: tuple[str, ...] = ()
    """A line for each install or test run that is going on, with how far it has got."""
    unfinished_log: str | None = None
    """The file with the output of the runs that were stopped before their end."""
    device_runs: tuple[DeviceRun, ...]
    usage: Usage


class ApprovalParts(Model):
    patch: str
    description: str
    effects: str = ""
    """This says what autofix will do once it has the approval."""

    @property
    def text(self) -> str:
        return self.patch + self.text_after_patch

    @property
    def text_after_patch(self) -> str:
        return _SEPARATOR + self.description + (_SEPARATOR + self.effects if self.effects else "")
