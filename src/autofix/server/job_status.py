"""What the server shows of a job. Whoever has the job's folder posts it to the ledger."""

import threading
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from autofix.contracts.actions import ApprovalRequired, JobState, Status
from autofix.contracts.gates import Verdict
from autofix.contracts.model import Model
from autofix.contracts.progress import Progress
from autofix.host.redact import redact
from autofix.host.text import shorten, visible
from autofix.jobs.folder import RECORD
from autofix.jobs.record import Job
from autofix.report.history import LogLine, log_lines
from autofix.report.job_view import REPORT, REVIEW_GATE, JobView
from autofix.server.shared_store import SharedStore

ACTIVITY = "activity.jsonl"
MOST_ENTRIES = 1000
LONGEST_ENTRY, LONGEST_ISSUE = 2000, 50_000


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
    """It never started, or was cancelled or failed for good, so its issue may have a new job."""
    issue_url: str | None = None
    pull_request_url: str | None = None
    cost_usd: float | None = None


class JobDetail(JobSummary):
    issue: str = ""
    status: Status | None = None
    approval: ApprovalRequired | None = None
    transcript: tuple[LogLine, ...] = ()
    report_version: str | None = None


class ActivityLog(Progress):
    """Keeps what the agents say that they do, for the transcript."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / ACTIVITY

    def say(self, message: str) -> None:
        self._add("remark", message)

    def doing(self, work: str, activity: str) -> None:
        self._add("agent", f"{work}: {activity}")

    def _add(self, kind: str, text: str) -> None:
        entry = LogLine(at=datetime.now(UTC), type=kind, text=_shown(text, LONGEST_ENTRY))
        with self._path.open("ab") as file:
            file.write(f"{entry.model_dump_json()}\n".encode())


class StatusPublisher:
    def __init__(self, ledger: SharedStore) -> None:
        self._ledger = ledger
        self._stamps: dict[str, tuple[object, ...]] = {}
        self._lock = threading.Lock()

    def post(self, job: Job, *, anyway: bool = False) -> None:
        with self._lock:
            report = stamp_of(job.folder / REPORT)
            stamp = (report, stamp_of(job.folder / RECORD), stamp_of(job.folder / ACTIVITY), job.is_active())
            known = self._stamps.get(job.id, (None,))
            if stamp == known and not anyway:
                return
            view = JobView.of(job)
            if report and report != known[0]:
                self._ledger.write(f"reports/{job.id}", (job.folder / REPORT).read_bytes())
            if view.delivered and view.delivered.commit:
                self._ledger.link("commit", view.delivered.commit, to=job.id)
            if view.pull:
                self._ledger.link("pull", view.pull.repository.url, view.pull.number, to=job.id)
            put_up(self._ledger, _sheet(view, report))
            self._stamps[job.id] = stamp


def put_up(ledger: SharedStore, sheet: JobDetail) -> None:
    ledger.write(f"sheets/{sheet.job_id}", sheet)
    ledger.write(
        f"cards/{sheet.job_id}", JobSummary(**{name: getattr(sheet, name) for name in JobSummary.model_fields})
    )


def stamp_of(path: Path) -> str | None:
    with suppress(FileNotFoundError):
        found = path.stat()
        return f"{found.st_mtime_ns}-{found.st_size}"
    return None


def _sheet(view: JobView, report_version: str | None) -> JobDetail:
    status, report, asked = view.status(), view.spec.report, view.state.approval
    approval = None
    if asked and asked.gate != REVIEW_GATE and not view.blocked():  # review points are accepted at a terminal
        approval = ApprovalRequired(
            job_id=view.job.id, gate=asked.gate, summary=asked.summary, fingerprint=asked.fingerprint
        )
    return JobDetail(
        job_id=view.job.id,
        title=_shown(status.title, LONGEST_ENTRY),
        source=status.source,
        state=status.state,
        stage=status.stage,
        verdict=status.verdict,
        message=_shown(status.block_message or (view.publication.message if view.publication else ""), LONGEST_ISSUE)
        or None,
        needs_approval=approval is not None,
        is_void=status.stage in ("cancelled", "failed"),
        issue_url=report.url if report else None,
        pull_request_url=status.pull_request_url,
        cost_usd=status.usage.cost_usd,
        issue=_shown(report.text, LONGEST_ISSUE) if report else "",
        status=status,
        approval=approval,
        transcript=_transcript(view.job),
        report_version=report_version,
    )


def _transcript(job: Job) -> tuple[LogLine, ...]:
    entries = [
        entry.model_copy(update={"text": _shown(entry.text, LONGEST_ENTRY)}) for entry in log_lines(job.events())
    ]
    with suppress(FileNotFoundError), (job.folder / ACTIVITY).open("rb") as lines:
        for line in deque(lines, MOST_ENTRIES):
            with suppress(ValueError):  # a kill may have torn it
                entries.append(LogLine.model_validate_json(line))
    return tuple(sorted(entries, key=lambda entry: entry.at))


def _shown(text: str, limit: int) -> str:
    return visible(shorten(redact(text), limit))
