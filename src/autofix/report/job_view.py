"""Work out a job's stage, gates, verdict and delivery from its record alone."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from autofix.config.proposal import ProposedCommands
from autofix.contracts.actions import Blocked, Completed, GateLine, JobState, PublicationStatus, Status
from autofix.contracts.devices import APP_FRAMEWORKS
from autofix.contracts.errors import AutofixError, Exit
from autofix.contracts.gates import GateResult, GateStatus, Verdict, not_checked
from autofix.contracts.publishing import Publication, PullRef, Push
from autofix.contracts.sources import Delivery, DeliveryStatus, LeftOutFile, SourceKind
from autofix.host.home import Home
from autofix.jobs.catalog import all_jobs
from autofix.jobs.events import MAIN
from autofix.jobs.flow import Flow, flow_named
from autofix.jobs.record import Job
from autofix.jobs.spec import SETUP, AdoptSpec, JobSpec, LeftOut, SetupHelp, Toolchain
from autofix.jobs.state import State
from autofix.lab.run_notes import running_in, unfinished_log
from autofix.proof.gate_table import GATES
from autofix.proof.results import not_reached
from autofix.report.current_gates import current_gates, in_order, latest_attempt

REPORT, MARKDOWN, PROOF, CLAIM, STORE = "report.html", "report.md", "proof.json", "claim.json", "git"
FINDINGS, WRITTEN_TEST = "findings.patch", "test.patch"
OFFERED, PUSH, PULL = "offered-to", "push", "pull-request"
PROPOSAL_FACT = "proposed commands"
DELIVERY_NOTE, PUBLICATION_NOTE, LEFT_OUT_NOTE = "delivery-{}", "publication-{}", "left-out-{}"
TOOLCHAIN, REVIEW_GATE = "toolchain", "review-points"


def fingerprint(*shown: object) -> str:
    return hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class JobView:
    job: Job
    state: State

    @classmethod
    def of(cls, job: Job) -> "JobView":
        return cls(job, job.state())

    @cached_property
    def flow(self) -> Flow:
        return flow_named(str(self.state.spec["flow"]))

    @cached_property
    def spec(self) -> JobSpec:
        return self.flow.spec.model_validate(self.state.spec)

    @property
    def proposal(self) -> ProposedCommands | None:
        """Return the commands of an agent with which the job runs the tests, if it does."""
        note = self.state.note(SETUP, SetupHelp)
        return note.proposal if note else None

    @cached_property
    def gates(self) -> list[GateResult]:
        """Return the gate results that are about the latest change."""
        return current_gates(self.state, is_given=self.is_given)

    @property
    def is_given(self) -> bool:
        """Say whether this round judges a change that no agent of the job wrote."""
        return self.flow.only_checks or (isinstance(self.spec, AdoptSpec) and self.state.round == 1)

    def all_gates(self, tree: str) -> list[GateResult]:
        """Return the gate results, and a skipped one on `tree` for each gate that applies and has not run."""
        is_feature, toolchain = self.flow.is_feature, self.state.note(TOOLCHAIN, Toolchain)
        applies = {
            None: True,
            "challenger": self.spec.challenge and not is_feature,
            "autopilot": is_feature,
            "app": bool(toolchain and toolchain.project.get("framework") in APP_FRAMEWORKS),
        }
        ran = {gate.name for gate in self.gates}
        unreached = (not_reached(name, tree) for name in GATES if name not in ran and applies.get(GATES[name].only_for))
        return in_order([*self.gates, *unreached])

    @property
    def not_checked(self) -> list[str]:
        """Return sentences that name the gates that have not run, and what the others left out."""
        return not_checked(self.all_gates(tree=""))

    @property
    def verdict(self) -> Verdict | None:
        """Return the verdict, if any. A good one needs every gate to have run; a bad one must have stopped the job."""
        state, verdict = self.state, Verdict.of(self.gates)
        is_offered = state.approval and state.approval.gate in (REVIEW_GATE, *self.flow.verdict_approvals)
        if state.ended or is_offered or (self.delivery and latest_attempt(state) in (None, self.delivery.tree)):
            return verdict
        is_bad = verdict in (Verdict.REJECTED, Verdict.INCONCLUSIVE)
        return verdict if is_bad and state.halt and state.halt.exit_code is verdict.exit_code else None

    @cached_property
    def deliveries(self) -> list[Delivery]:
        """Return the delivery of each round that has one, oldest first."""
        notes = (self.state.note(DELIVERY_NOTE.format(number), Delivery) for number in range(1, self.state.round + 1))
        return [note for note in notes if note]

    @property
    def delivery(self) -> Delivery | None:
        """Return the current round's delivery."""
        return self.state.note(DELIVERY_NOTE.format(self.state.round), Delivery)

    @property
    def is_delivered(self) -> bool:
        """Say whether the current round's change has reached the source."""
        return self.delivery is not None and self.delivery.status is DeliveryStatus.DELIVERED

    @property
    def delivered(self) -> Delivery | None:
        """Return the newest delivery that reached the source."""
        return next((each for each in reversed(self.deliveries) if each.status is DeliveryStatus.DELIVERED), None)

    @property
    def publication(self) -> Publication | None:
        """Return the current round's publication."""
        return self.state.note(PUBLICATION_NOTE.format(self.state.round), Publication)

    @property
    def push(self) -> Push | None:
        return self.state.note(PUSH, Push)

    @property
    def pull(self) -> PullRef | None:
        return self.state.note(PULL, PullRef)

    @property
    def deadline(self) -> datetime | None:
        """Return when the job's time runs out, if it can. The limit never cuts a delivery short."""
        if (self.flow.only_checks and not self.spec.challenge) or self.delivery:
            return None
        return self.state.resumed_at + timedelta(seconds=self.spec.settings.limits.job_seconds)

    @property
    def review_points(self) -> dict[str, GateResult]:
        """Return the gates that ask for review, by the fingerprint that accepts each."""
        points = (gate for gate in self.gates if gate.status is GateStatus.REVIEW)
        trees = sorted({gate.tree for gate in self.gates})
        return {fingerprint(self.spec.origin.base, trees, gate.name, gate.message): gate for gate in points}

    @property
    def open_points(self) -> dict[str, GateResult]:
        return {mark: gate for mark, gate in self.review_points.items() if mark not in self.state.approved}

    @property
    def is_at_rest(self) -> bool:
        """Say whether the job stands still until a person or the forge has news."""
        return bool(self.state.ended or self.state.cancelled or self.state.halt or self.state.approval)

    @property
    def stage(self) -> str:
        state = self.state
        if state.cancelled:
            return "cancelled"
        if state.ended:
            return "published" if self._publication_status is PublicationStatus.PUBLISHED else "completed"
        if state.halt:
            return state.halt.key.stage if state.halt.retry else "failed"
        if state.interrupted or (state.running and not self.job.is_active()):
            return "interrupted"
        key = state.running or state.position
        return key.stage if key else "prepared"

    @property
    def exit_code(self) -> Exit:
        """Return the exit code for a command that ran the job as far as it would go."""
        if self.state.cancelled:
            return Exit.INTERRUPTED
        if self.state.halt:
            return self.state.halt.exit_code
        return self.verdict.exit_code if self.state.ended and self.verdict else Exit.NEEDS_PERSON

    def left_out(self, slot: str = MAIN) -> tuple[LeftOutFile, ...]:
        return (self.state.note(LEFT_OUT_NOTE.format(slot), LeftOut) or LeftOut()).files

    def blocked(self) -> Blocked | None:
        if cancelled := self.state.cancelled:
            code, retry, stage = "cancelled", None, "cancelled"
            message = f"The job was cancelled{f': {cancelled.reason}' if cancelled.reason else '.'}"
        elif halt := self.state.halt:
            code, message, retry, stage = halt.reason_code, halt.message, halt.retry, halt.key.stage
        else:
            return None
        return Blocked(
            job_id=self.job.id,
            stage=stage,
            reason_code=code,
            message=message,
            recoverable=retry is not None,
            retry_stage=retry.stage if retry else None,
        )

    def paused(self, code: str, message: str) -> Blocked:
        """Return the answer for a job that is only busy or interrupted, and so has no stage to retry."""
        return Blocked(
            job_id=self.job.id, stage=self.stage, reason_code=code, message=message, recoverable=True, retry_stage=None
        )

    @property
    def why_blocked(self) -> str | None:
        """Return the message of `blocked`, without the failure that a gate's own line shows."""
        halt, blocked = self.state.halt, self.blocked()
        is_shown = any(gate.status in (GateStatus.FAILED, GateStatus.ERROR) for gate in self.gates)
        if is_shown and halt and halt.retry and blocked and blocked.reason_code == "attempts_spent":
            return f"Every attempt failed ({self.state.steps[halt.retry].failed_attempts} made)."
        return blocked.message if blocked else None

    def completed(self) -> Completed:
        status = self.status()
        return Completed(
            job_id=self.job.id,
            verdict=Verdict.of(self.gates),
            final_commit=status.final_commit,
            branch=status.branch,
            report_path=str(self.job.folder / REPORT),
            proof_path=str(self.job.folder / PROOF),
            delivery_path=status.delivery_path,
            backup_path=status.backup_path,
            pull_request_url=status.pull_request_url,
            left_out=self.left_out(),
            gates=status.gates,
            not_checked=status.not_checked,
        )

    def status(self) -> Status:
        blocked, delivered, origin = self.blocked(), self.delivered, self.spec.origin
        delivered_to = str(self.job.folder / STORE) if origin.kind is SourceKind.REMOTE else origin.location
        return Status(
            job_id=self.job.id,
            flow=self.spec.flow,
            title=self.spec.title,
            started_at=self.state.started_at,
            round=self.state.round,
            state=self._job_state,
            stage=self.stage,
            verdict=self.verdict,
            block_reason=blocked.reason_code if blocked else None,
            block_message=blocked.message if blocked else None,
            retry_stage=blocked.retry_stage if blocked else None,
            source=origin.location,
            source_kind=origin.kind,
            branch=delivered.branch if delivered else None,
            final_commit=delivered.commit if delivered else None,
            delivery_status=self.delivery.status if self.delivery else DeliveryStatus.PENDING,
            publication_status=self._publication_status,
            publish_decision=self.publication.decision if self.publication else None,
            pull_request_url=self.pull.url if self.pull else None,
            delivery_path=delivered_to if delivered else None,
            verified_copy_path=self._last_kept(each.verified_copy for each in self.deliveries),
            backup_path=self._last_kept(each.backup for each in self.deliveries),
            gates=tuple(
                GateLine(**gate.model_dump(include=set(GateLine.model_fields), by_alias=False)) for gate in self.gates
            ),
            not_checked=tuple(self.not_checked),
            running=tuple(running_in(self.job.folder)),
            unfinished_log=unfinished_log(self.job.folder),
            device_runs=tuple(run for gate in self.gates for run in gate.evidence.device_runs),
            usage=self.state.usage,
        )

    @property
    def _job_state(self) -> JobState:
        if self.state.ended or self.state.cancelled:
            return JobState.ENDED
        if self.state.halt:
            return JobState.BLOCKED if self.state.halt.retry else JobState.ENDED
        return JobState.RUNNING if self.job.is_active() else JobState.WAITING

    @property
    def _publication_status(self) -> PublicationStatus:
        if self.flow.only_checks:
            return PublicationStatus.NOT_APPLICABLE
        return self.publication.status if self.publication else PublicationStatus.PENDING

    def _last_kept(self, names: Iterable[str | None]) -> str | None:
        kept = [self.job.folder / name for name in names if name and (self.job.folder / name).exists()]
        return str(kept[-1]) if kept else None


def readable_jobs(home: Home, warn: Callable[[str], None] = lambda _: None) -> Iterator[JobView]:
    """Yield every job whose record can be read, newest first. One damaged job must not hide the others."""
    for job in all_jobs(home):
        try:
            yield JobView.of(job)
        except AutofixError as error:
            warn(error.message)
