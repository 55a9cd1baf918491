"""Write what the server shows of a job to the shared store. The machine that has the job's folder does this."""

import threading
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from autofix.contracts.actions import ApprovalRequired, JobState, Status
from autofix.contracts.gates import GateStatus, Verdict
from autofix.contracts.model import Model
from autofix.contracts.progress import Progress
from autofix.host.redact import redact
from autofix.host.text import shorten, visible
from autofix.jobs.folder import RECORD
from autofix.jobs.record import Job
from autofix.report.history import LogLine, log_lines
from autofix.report.job_view import REPORT, REVIEW_GATE, JobView
from autofix.server.approval_view import ApprovalView
from autofix.server.blockers import Blocker, blocker_of, without_terminal_remedy
from autofix.server.shared_store import DETAILS, SUMMARIES, CommandKind, HandledCommands, SharedStore

ACTIVITY = "activity.jsonl"
MAX_ENTRIES = 1000
MAX_ENTRY_LENGTH, MAX_ISSUE_LENGTH = 2000, 50_000


class VerdictPoint(Model):
    """A gate that failed, could not run or asks for review."""

    gate: str
    message: str


class JobSummary(Model):
    job_id: str
    title: str
    source: str
    state: JobState | Literal["queued"]
    stage: str | None = None
    verdict: Verdict | None = None
    message: str | None = None
    needs_approval: bool = False
    is_void: bool = False
    """The job never started, was cancelled or failed for good, so its issue may get a new job."""
    issue_url: str | None = None
    pull_request_url: str | None = None
    cost_usd: float | None = None
    round: int = 1
    points: tuple[VerdictPoint, ...] = ()
    applied_commands: tuple[str, ...] = ()
    """The names of the stored commands that the job has taken in."""
    pending: tuple[CommandKind, ...] = ()
    """What it has been asked and has yet to take in, oldest first."""


class JobDetail(JobSummary):
    issue: str = ""
    status: Status | None = None
    approval: ApprovalRequired | None = None
    transcript: tuple[LogLine, ...] = ()
    report_version: str | None = None
    report_is_old: bool = False
    """The job has gone on since the report was written."""
    verdict_meaning: str | None = None
    approval_view: ApprovalView | None = None
    blocker: Blocker | None = None
    pending_feedback: tuple[str, ...] = ()


class ActivityLog(Progress):
    """A file that records what the agents say they are doing, for the transcript."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / ACTIVITY

    def say(self, message: str) -> None:
        self._add("remark", message)

    def doing(self, work: str, activity: str) -> None:
        self._add("agent", f"{work}: {activity}")

    def _add(self, kind: str, text: str) -> None:
        entry = LogLine(at=datetime.now(UTC), type=kind, text=_displayable(text, MAX_ENTRY_LENGTH))
        with self._path.open("ab") as file:
            file.write(f"{entry.model_dump_json()}\n".encode())


class StatusPublisher:
    def __init__(self, store: SharedStore) -> None:
        self._store = store
        self._stamps: dict[str, tuple[object, ...]] = {}
        self._lock = threading.Lock()

    def publish(self, job: Job, *, force: bool = False) -> None:
        with self._lock:
            report = file_version(job.folder / REPORT)
            stamp = (report, file_version(job.folder / RECORD), file_version(job.folder / ACTIVITY), job.is_active())
            known = self._stamps.get(job.id, (None,))
            if stamp == known and not force:
                return
            view = JobView.of(job)
            if report and report != known[0]:
                self._store.write(f"reports/{job.id}", (job.folder / REPORT).read_bytes())
            if view.delivered and view.delivered.commit:
                self._store.link("commit", view.delivered.commit, to=job.id)
            if view.pull:
                self._store.link("pull", view.pull.repository.url, view.pull.number, to=job.id)
            save_status(self._store, _job_detail(view, report))
            self._stamps[job.id] = stamp


def save_status(store: SharedStore, detail: JobDetail) -> None:
    store.write(f"{DETAILS}/{detail.job_id}", detail)
    summary = JobSummary(**{name: getattr(detail, name) for name in JobSummary.model_fields})
    store.write(f"{SUMMARIES}/{detail.job_id}", summary)


def file_version(path: Path) -> str | None:
    with suppress(FileNotFoundError):
        found = path.stat()
        return f"{found.st_mtime_ns}-{found.st_size}"
    return None


def _job_detail(view: JobView, report_version: str | None) -> JobDetail:
    status, report, pending = view.status(), view.spec.report, view.state.approval
    approval = None
    if pending and pending.gate != REVIEW_GATE and not view.blocked():  # review points are accepted at a terminal
        approval = ApprovalRequired(
            job_id=view.job.id, gate=pending.gate, summary=pending.summary, fingerprint=pending.fingerprint
        )
    blocker, message = blocker_of(view), status.block_message or (view.publication.message if view.publication else "")
    points = (
        VerdictPoint(gate=gate.name, message=_displayable(gate.message, MAX_ENTRY_LENGTH))
        for gate in view.gates
        if status.verdict and gate.status not in (GateStatus.PASSED, GateStatus.SKIPPED)
    )
    return JobDetail(
        job_id=view.job.id,
        title=_displayable(status.title, MAX_ENTRY_LENGTH),
        source=status.source,
        state=status.state,
        stage=status.stage,
        verdict=status.verdict,
        message=_displayable(without_terminal_remedy(message) if blocker else message, MAX_ISSUE_LENGTH) or None,
        needs_approval=approval is not None,
        is_void=status.stage in ("cancelled", "failed"),
        issue_url=report.url if report else None,
        pull_request_url=status.pull_request_url,
        cost_usd=status.usage.cost_usd,
        issue=_displayable(report.text, MAX_ISSUE_LENGTH) if report else "",
        status=status,
        approval=approval,
        transcript=_transcript(view.job),
        report_version=report_version,
        # A job writes its report when it comes to rest, just before its process lets go of it.
        report_is_old=bool(report_version) and (not view.is_at_rest or view.job.is_active()),
        round=status.round,
        points=tuple(points),
        applied_commands=HandledCommands.of(view.state).commands,
        verdict_meaning=status.verdict.meaning if status.verdict else None,
        approval_view=ApprovalView.of(pending.parts) if approval and pending and pending.parts else None,
        blocker=blocker,
    )


def _transcript(job: Job) -> tuple[LogLine, ...]:
    logged = log_lines(job.events())
    entries = [line.model_copy(update={"text": _displayable(line.text, MAX_ENTRY_LENGTH)}) for line in logged]
    with suppress(FileNotFoundError), (job.folder / ACTIVITY).open("rb") as lines:
        for line in deque(lines, MAX_ENTRIES):
            with suppress(ValueError):  # a killed process may have left half a line
                entries.append(LogLine.model_validate_json(line))
    return tuple(sorted(entries, key=lambda entry: entry.at))


def _displayable(text: str, limit: int) -> str:
    return visible(shorten(redact(text), limit))
