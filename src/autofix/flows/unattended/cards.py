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
from autofix.flows.standing import REPORT, REVIEW_GATE, Standing
from autofix.flows.timeline import Entry, timeline
from autofix.flows.unattended.ledger import Ledger
from autofix.host.redact import redact
from autofix.host.text import shorten, visible
from autofix.jobs.folder import RECORD
from autofix.jobs.record import Job

ACTIVITY = "activity.jsonl"
MOST_ENTRIES = 1000
LONGEST_ENTRY, LONGEST_ISSUE = 2000, 50_000


class Card(Model):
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


class Sheet(Card):
    issue: str = ""
    status: Status | None = None
    approval: ApprovalRequired | None = None
    transcript: tuple[Entry, ...] = ()
    report_version: str | None = None


class Diary(Progress):
    """Keeps what the agents say that they do, for the transcript."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / ACTIVITY

    def say(self, message: str) -> None:
        self._add("remark", message)

    def doing(self, work: str, activity: str) -> None:
        self._add("agent", f"{work}: {activity}")

    def _add(self, kind: str, text: str) -> None:
        entry = Entry(at=datetime.now(UTC), type=kind, text=_shown(text, LONGEST_ENTRY))
        with self._path.open("ab") as file:
            file.write(f"{entry.model_dump_json()}\n".encode())


class Poster:
    def __init__(self, ledger: Ledger) -> None:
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
            now = Standing.of(job)
            if report and report != known[0]:
                self._ledger.write(f"reports/{job.id}", (job.folder / REPORT).read_bytes())
            if now.delivered and now.delivered.commit:
                self._ledger.link("commit", now.delivered.commit, to=job.id)
            if now.pull:
                self._ledger.link("pull", now.pull.repository.url, now.pull.number, to=job.id)
            put_up(self._ledger, _sheet(now, report))
            self._stamps[job.id] = stamp


def put_up(ledger: Ledger, sheet: Sheet) -> None:
    ledger.write(f"sheets/{sheet.job_id}", sheet)
    ledger.write(f"cards/{sheet.job_id}", Card(**{name: getattr(sheet, name) for name in Card.model_fields}))


def stamp_of(path: Path) -> str | None:
    with suppress(FileNotFoundError):
        found = path.stat()
        return f"{found.st_mtime_ns}-{found.st_size}"
    return None


def _sheet(now: Standing, report_version: str | None) -> Sheet:
    status, report, asked = now.status(), now.spec.report, now.state.approval
    approval = None
    if asked and asked.gate != REVIEW_GATE and not now.blocked():  # review points are accepted at a terminal
        approval = ApprovalRequired(
            job_id=now.job.id, gate=asked.gate, summary=asked.summary, fingerprint=asked.fingerprint
        )
    return Sheet(
        job_id=now.job.id,
        title=_shown(status.title, LONGEST_ENTRY),
        source=status.source,
        state=status.state,
        stage=status.stage,
        verdict=status.verdict,
        message=_shown(status.block_message or (now.publication.message if now.publication else ""), LONGEST_ISSUE)
        or None,
        needs_approval=approval is not None,
        is_void=status.stage in ("cancelled", "failed"),
        issue_url=report.url if report else None,
        pull_request_url=status.pull_request_url,
        cost_usd=status.usage.cost_usd,
        issue=_shown(report.text, LONGEST_ISSUE) if report else "",
        status=status,
        approval=approval,
        transcript=_transcript(now.job),
        report_version=report_version,
    )


def _transcript(job: Job) -> tuple[Entry, ...]:
    entries = [entry.model_copy(update={"text": _shown(entry.text, LONGEST_ENTRY)}) for entry in timeline(job)]
    with suppress(FileNotFoundError), (job.folder / ACTIVITY).open("rb") as lines:
        for line in deque(lines, MOST_ENTRIES):
            with suppress(ValueError):  # a kill may have torn it
                entries.append(Entry.model_validate_json(line))
    return tuple(sorted(entries, key=lambda entry: entry.at))


def _shown(text: str, limit: int) -> str:
    return visible(shorten(redact(text), limit))
