"""Take in webhooks and requests, decide what they ask for, and place the orders."""

import hashlib
import re
import threading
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
from autofix.host.redact import redact
from autofix.host.scanner import register_secrets
from autofix.host.text import visible
from autofix.jobs.catalog import new_id
from autofix.runtime import remotes
from autofix.runtime.start import LARGEST_REPORT, read_report
from autofix.server.job_status import JobDetail, JobSummary, put_up
from autofix.server.shared_store import Order, SharedStore

Heard = Literal["started", "continued", "repeated", "ignored", "no_write_access"]
_COMMAND = re.compile(r"\s*/autofix(?:\s+(.*))?", re.DOTALL | re.IGNORECASE)
_JOB_ID = re.compile(r"[0-9a-f-]{1,40}")


class Intake:
    def __init__(
        self, home: Home, ledger: SharedStore, wake: Callable[[str, str], None], *, label: str, yes: bool
    ) -> None:
        """`wake` has somebody attend to a job. It is also told the kind of the order."""
        self._home, self._ledger, self._wake, self._label, self._yes = home, ledger, wake, label.lower(), yes
        self._deciding = threading.RLock()
        self._cards: dict[str, tuple[str, JobSummary]] = {}

    def wake_unfinished(self) -> None:
        for job_id in self._ledger.jobs_with_orders():
            self._wake(job_id, "resume")

    def start(
        self, text: str, repo_url: str | None, hints: Sequence[str] = (), needs: str | None = None
    ) -> tuple[str, bool]:
        """The job's id, and whether it is new: an issue has one job."""
        report = read_report(text, None)
        assert report
        if not (repo_url or is_url(report.text)):
            raise InputError("no_repository", "Give the issue's URL, or its text together with repoUrl.")
        _, issue = remotes.locate(self._home, None, repo_url, report.text)
        source = repo_url or (issue.repository.url if issue else "")
        order = Order(
            kind="start",
            text=issue_url(issue) if issue else report.text,
            repo_url=source,
            hints=tuple(hints),
            yes=self._yes,
            needs=needs,
        )
        register_secrets(self._home, "" if issue else report.text)
        with self._deciding:
            if issue and (known := self._live_job("issue", issue_url(issue))):
                return known, False
            job_id, title = (
                new_id(),
                f"Issue {issue.number}" if issue else visible(BugReport(text=redact(report.text)).title),
            )
            if issue:
                self._ledger.link("issue", issue_url(issue), to=job_id)
            sheet = JobDetail(
                job_id=job_id, title=title, source=source, state="queued", issue_url=issue and issue_url(issue)
            )
            self._place(job_id, order, sheet)
        return job_id, True

    def send(self, job_id: str, order: Order) -> None:
        sheet = self.sheet(job_id)
        if sheet.is_void or (order.kind == "cancel" and sheet.state is JobState.ENDED):
            raise InputError("already_ended", f"Job {job_id} has ended. Start a new one.")
        if order.kind == "approve" and not (sheet.approval and sheet.approval.fingerprint == order.text):
            raise InputError("approval_stale", "The job has changed since you saw it. Read it again.")
        if order.kind == "revise" and not 0 < len(order.text.strip()) <= LARGEST_REPORT:
            raise InputError("bad_feedback", "The feedback is empty, or over 1 MB. Say what should change.")
        self._place(job_id, order)

    def hear(self, kind: ForgeKind, headers: Mapping[str, str], body: bytes) -> tuple[Heard, str | None]:
        """For a webhook that is known to be genuine. What came of it, and for which job."""
        happening = FORGES[kind].profile.webhook.read(headers, body)
        if not happening or not self._is_for_us(happening):
            return "ignored", None
        repository = repository_at(happening.repository_url, load_user_config(self._home.config_file).forges)
        if happening.kind != "ci_failed" and not (happening.sender and connect(repository).can_write(happening.sender)):
            return "no_write_access", None
        # By its body, since the id of a delivery is not signed, and Gitea gives a replay a new one.
        delivery = ("delivery", hashlib.sha256(body).hexdigest())
        with self._deciding:
            if job_id := self._ledger.linked(*delivery):
                return "repeated", job_id
            is_about_an_issue = happening.kind in ("labelled", "issue_comment")
            heard, job_id = (self._on_issue if is_about_an_issue else self._on_pull)(repository, happening)
            if job_id:
                self._ledger.link(*delivery, to=job_id)
        return heard, job_id

    def cards(self, limit: int | None = None) -> list[JobSummary]:
        """Newest first."""
        ordered = set(self._ledger.jobs_with_orders())
        found = []
        for job_id, stamp in list(reversed(self._ledger.listing("cards").items()))[:limit]:
            if self._cards.get(job_id, ("",))[0] != stamp and (
                card := self._ledger.load(f"cards/{job_id}", JobSummary)
            ):
                self._cards[job_id] = stamp, card
            if job_id in self._cards:
                card = self._cards[job_id][1]
                found.append(card.model_copy(update=_while_ordered(card) if job_id in ordered else {}))
        return found

    def sheet(self, job_id: str) -> JobDetail:
        is_ordered = job_id in self._ledger.jobs_with_orders()
        if not (_JOB_ID.fullmatch(job_id) and (sheet := self._ledger.load(f"sheets/{job_id}", JobDetail))):
            raise InputError("unknown_job", "There is no such job.")
        return sheet.model_copy(update={**_while_ordered(sheet), "approval": None} if is_ordered else {})

    def report(self, job_id: str) -> bytes:
        if not (_JOB_ID.fullmatch(job_id) and (page := self._ledger.read(f"reports/{job_id}"))):
            raise InputError("no_report", "There is no report yet. It is written when the job first comes to rest.")
        return page

    def _is_for_us(self, happening: WebhookEvent) -> bool:
        if happening.kind == "labelled":
            return self._label in map(str.lower, happening.labels)
        return happening.kind in ("review", "ci_failed") or bool(_COMMAND.fullmatch(happening.text))

    def _on_issue(self, repository: Repository, happening: WebhookEvent) -> tuple[Heard, str | None]:
        issue, command = IssueRef(repository=repository, number=happening.number), _COMMAND.fullmatch(happening.text)
        words = (command[1] or "").strip() if command else ""
        job_id, is_new = self.start(issue_url(issue), repository.url, [words] if words else [])
        if is_new or not command:
            return "started" if is_new else "repeated", job_id
        self.send(job_id, Order(kind="revise", text=words) if words else Order(kind="resume"))
        return "continued", job_id

    def _on_pull(self, repository: Repository, happening: WebhookEvent) -> tuple[Heard, str | None]:
        job_id = self._live_job("pull", repository.url, happening.number) or self._live_job("commit", happening.commit)
        if not job_id:
            return "ignored", None
        self._place(job_id, Order(kind="ci" if happening.kind == "ci_failed" else "review"))
        return "continued", job_id

    def _live_job(self, *key: object) -> str | None:
        if not (job_id := self._ledger.linked(*key)):
            return None
        card = self._ledger.load(f"cards/{job_id}", JobSummary)
        is_live = not card.is_void if card else job_id in self._ledger.jobs_with_orders()
        return job_id if is_live else None

    def _place(self, job_id: str, order: Order, first_sheet: JobDetail | None = None) -> None:
        """The order is written first: from then on it survives the server."""
        name = self._ledger.place(job_id, order)
        try:
            if first_sheet:
                put_up(self._ledger, first_sheet)
            self._wake(job_id, order.kind)
        except Exception:
            self._ledger.withdraw(name)
            for folder in ("cards", "sheets") if first_sheet else ():
                self._ledger.remove(f"{folder}/{job_id}")
            raise


def _while_ordered(card: JobSummary) -> dict[str, object]:
    return {} if card.state is JobState.RUNNING else {"state": "queued", "needs_approval": False}
