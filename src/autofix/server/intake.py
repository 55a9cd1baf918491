"""Turn webhooks and API requests into commands for jobs, and read the jobs' statuses back."""

import hashlib
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from autofix.config.load import load_user_config
from autofix.contracts.actions import JobState
from autofix.contracts.errors import InputError
from autofix.contracts.forges import ForgeKind, Repository
from autofix.contracts.publishing import IssueRef
from autofix.contracts.reports import BugReport
from autofix.forges import connect
from autofix.forges.members import FORGES
from autofix.forges.urls import is_url, issue_url, repository_at
from autofix.forges.webhooks import WebhookEvent
from autofix.host.home import Home
from autofix.host.redact import redact, without_tokens
from autofix.host.scanner import register_secrets
from autofix.host.text import visible
from autofix.jobs.catalog import new_id
from autofix.runtime import remotes
from autofix.runtime.job_requests import LARGEST_REPORT, read_report
from autofix.server.job_status import JobDetail, JobSummary, save_status
from autofix.server.shared_store import COMMANDS, DETAILS, SUMMARIES, JobCommand, SharedStore

WebhookResult = Literal["started", "continued", "repeated", "ignored", "no_write_access"]
_COMMAND = re.compile(r"\s*/autofix(?:\s+(.*))?", re.DOTALL | re.IGNORECASE)
_JOB_ID = re.compile(r"[0-9a-f-]{1,40}")


class Intake:
    def __init__(
        self, home: Home, store: SharedStore, wake: Callable[[str, str], None], *, label: str, yes: bool
    ) -> None:
        """`wake` gets a job's id and a command's kind, and makes a worker run that job."""
        self._home, self._store, self._wake, self._label, self._yes = home, store, wake, label.lower(), yes
        self._lock = threading.RLock()
        self._summaries: dict[str, tuple[str, JobSummary]] = {}
        self._commands: dict[str, JobCommand] = {}

    def wake_unfinished(self) -> None:
        for job_id in self._store.jobs_with_commands():
            self._wake(job_id, "resume")

    def start(
        self, text: str, repo_url: str | None, hints: Sequence[str] = (), needs: str | None = None
    ) -> tuple[str, bool]:
        """Queue a job, and return its id and whether it is new. An issue that has a live job gets no second one."""
        report = read_report(text, None)
        assert report
        if not (repo_url or is_url(report.text)):
            raise InputError("no_repository", "Give the issue's URL, or its text together with repoUrl.")
        _, issue = remotes.locate(self._home, None, repo_url, report.text)
        source = repo_url or (issue.repository.url if issue else "")
        url = issue_url(issue) if issue else None
        command = JobCommand(
            kind="start", text=url or report.text, repo_url=source, hints=tuple(hints), yes=self._yes, needs=needs
        )
        command = self._without_secrets(command)
        with self._lock:
            if url and (known := self._live_job("issue", url)):
                return known, False
            job_id = new_id()
            title = f"Issue {issue.number}" if issue else visible(BugReport(text=redact(report.text)).title)
            if url:
                self._store.link("issue", url, to=job_id)
            detail = JobDetail(job_id=job_id, title=title, source=source, state="queued", issue_url=url)
            self._enqueue(job_id, command, detail)
        return job_id, True

    def send(self, job_id: str, command: JobCommand) -> None:
        """Queue a command for a job. One that repeats the last, while that still waits, does nothing."""
        if command.kind == "revise" or (command.kind == "resume" and command.text):
            _check_feedback(command.text)
        command = command if command.kind == "approve" else self._without_secrets(command)
        with self._lock:
            stored, detail = self._stored_commands()[job_id], self.detail(job_id)
            if _pending(detail, stored)[-1:] != [command]:
                self._check_applies(command, detail)
                self._enqueue(job_id, command)

    def _check_applies(self, command: JobCommand, detail: JobDetail) -> None:
        if detail.is_void or (command.kind == "cancel" and detail.state is JobState.ENDED):
            raise InputError("already_ended", f"Job {detail.job_id} has ended. Start a new one.")
        if command.kind == "approve" and not (detail.approval and detail.approval.fingerprint == command.text):
            raise InputError("approval_stale", "The job has changed since you saw it. Reload it, then approve again.")

    def handle_webhook(
        self, kind: ForgeKind, headers: Mapping[str, str], body: bytes
    ) -> tuple[WebhookResult, str | None]:
        """Act on a webhook whose signature was checked, and return the result and the id of the job concerned."""
        event = FORGES[kind].profile.webhook.read(headers, body)
        if not event or not self._is_relevant(event):
            return "ignored", None
        repository = repository_at(event.repository_url, load_user_config(self._home.config_file).forges)
        if event.kind != "ci_failed" and not (event.sender and connect(repository).can_write(event.sender)):
            return "no_write_access", None
        # A delivery is identified by its body, since its id is not signed and a forge may give a replay a new id.
        delivery = ("delivery", hashlib.sha256(body).hexdigest())
        with self._lock:
            if job_id := self._store.linked_job(*delivery):
                return "repeated", job_id
            is_about_an_issue = event.kind in ("labelled", "issue_comment")
            result, job_id = (self._on_issue if is_about_an_issue else self._on_pull)(repository, event)
            if job_id:
                self._store.link(*delivery, to=job_id)
        return result, job_id

    def summaries(self, limit: int | None = None) -> list[JobSummary]:
        """Return the jobs' summaries, newest first."""
        commands = self._stored_commands()
        found = []
        for job_id, stamp in list(reversed(self._store.listing(SUMMARIES).items()))[:limit]:
            if self._summaries.get(job_id, ("",))[0] != stamp and (
                summary := self._store.load(f"{SUMMARIES}/{job_id}", JobSummary)
            ):
                self._summaries[job_id] = stamp, summary
            if job_id in self._summaries:
                summary = self._summaries[job_id][1]
                found.append(summary.model_copy(update=_queued_fields(summary, commands[job_id])))
        return found

    def detail(self, job_id: str) -> JobDetail:
        stored = self._stored_commands()[job_id]
        if not (_JOB_ID.fullmatch(job_id) and (detail := self._store.load(f"{DETAILS}/{job_id}", JobDetail))):
            raise InputError("unknown_job", "There is no job with this id. GET /api/jobs lists the jobs.")
        if not (queued := _queued_fields(detail, stored)):
            return detail
        said = (visible(each.text) for each in _pending(detail, stored) if each.kind in ("revise", "resume"))
        withheld = dict.fromkeys(("approval", "approval_view", "blocker"))
        return detail.model_copy(update=queued | withheld | {"pending_feedback": tuple(filter(None, said))})

    def report(self, job_id: str) -> bytes:
        if not (_JOB_ID.fullmatch(job_id) and (page := self._store.read(f"reports/{job_id}"))):
            message = "There is no report yet. It is written when the job ends or waits for a person."
            raise InputError("no_report", message)
        return page

    def _stored_commands(self) -> defaultdict[str, dict[str, JobCommand]]:
        """Return each job's commands by name, oldest first. A command never changes, so each is read once."""
        known, found = self._commands, {}
        by_job: defaultdict[str, dict[str, JobCommand]] = defaultdict(dict)
        for name in self._store.listing(COMMANDS):
            if command := known.get(name) or self._store.load(f"{COMMANDS}/{name}", JobCommand):
                found[name] = by_job[name.partition(".")[0]][name] = command
        self._commands = found
        return by_job

    def _without_secrets(self, command: JobCommand) -> JobCommand:
        """Mask what a person wrote as the job's record will, since the storage gets it first."""
        register_secrets(self._home, command.text, *command.hints)
        masked = {"text": without_tokens(command.text), "hints": tuple(map(without_tokens, command.hints))}
        return command.model_copy(update=masked)

    def _is_relevant(self, event: WebhookEvent) -> bool:
        if event.kind == "labelled":
            return self._label in map(str.lower, event.labels)
        return event.kind in ("review", "ci_failed") or bool(_COMMAND.fullmatch(event.text))

    def _on_issue(self, repository: Repository, event: WebhookEvent) -> tuple[WebhookResult, str | None]:
        issue, command = IssueRef(repository=repository, number=event.number), _COMMAND.fullmatch(event.text)
        feedback = (command[1] or "").strip() if command else ""
        job_id, is_new = self.start(issue_url(issue), repository.url, [feedback] if feedback else [])
        if is_new or not command:
            return "started" if is_new else "repeated", job_id
        self.send(job_id, JobCommand(kind="revise", text=feedback) if feedback else JobCommand(kind="resume"))
        return "continued", job_id

    def _on_pull(self, repository: Repository, event: WebhookEvent) -> tuple[WebhookResult, str | None]:
        job_id = self._live_job("pull", repository.url, event.number) or self._live_job("commit", event.commit)
        if not job_id:
            return "ignored", None
        self._enqueue(job_id, JobCommand(kind="ci" if event.kind == "ci_failed" else "review"))
        return "continued", job_id

    def _live_job(self, *key: object) -> str | None:
        if not (job_id := self._store.linked_job(*key)):
            return None
        summary = self._store.load(f"{SUMMARIES}/{job_id}", JobSummary)
        is_live = not summary.is_void if summary else job_id in self._store.jobs_with_commands()
        return job_id if is_live else None

    def _enqueue(self, job_id: str, command: JobCommand, first_detail: JobDetail | None = None) -> None:
        """Store the command and then wake a worker, so that the command survives a crash of the server."""
        name = self._store.add_command(job_id, command)
        try:
            if first_detail:
                save_status(self._store, first_detail)
            self._wake(job_id, command.kind)
        except Exception:
            self._store.remove_command(name)
            for folder in (SUMMARIES, DETAILS) if first_detail else ():
                self._store.remove(f"{folder}/{job_id}")
            raise


def _check_feedback(text: str) -> None:
    if not 0 < len(text.strip()) <= LARGEST_REPORT:
        raise InputError("bad_feedback", "The feedback is empty, or over 1 MB. Say what should change.")


def _pending(summary: JobSummary, stored: Mapping[str, JobCommand]) -> list[JobCommand]:
    return [command for name, command in stored.items() if name not in summary.applied_commands]


def _queued_fields(summary: JobSummary, stored: Mapping[str, JobCommand]) -> dict[str, object]:
    """Return what the stored commands change in a job's status. They stay in the store until the job is idle."""
    if not stored:
        return {}
    pending = {"pending": tuple(command.kind for command in _pending(summary, stored))}
    is_running = summary.state is JobState.RUNNING
    return {**pending, "needs_approval": False, "state": summary.state if is_running else "queued"}
