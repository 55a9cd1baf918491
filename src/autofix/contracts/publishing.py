"""Where a change is published, and how far that has come."""

from autofix.contracts.actions import PublicationStatus
from autofix.contracts.forges import CiReport, Repository
from autofix.contracts.model import Model

PUBLISH_GATE = "publish"
"""The approval that lets autofix push and open a pull request."""


class IssueRef(Model):
    repository: Repository
    number: int

    @property
    def key(self) -> str:
        """Return an identifier that is the same however the repository's name is capitalised."""
        return f"{self.repository.url.lower()}#{self.number}"


class PullRef(Model):
    repository: Repository
    number: int
    url: str


class Push(Model):
    """Recorded before the branch is written, so that a resumed job finds the pull request that it may have opened."""

    head_repository: Repository
    branch: str


class Publication(Model):
    """One round's outcome."""

    status: PublicationStatus
    decision: str
    """`approved`, `standing_permission`, `already_published`, or the reason code of what kept it back."""
    message: str = ""


class PublishCheck(Model):
    job_id: str
    applicable: bool
    allowed: bool
    """Nothing but the approval stands in the way."""
    reasons: tuple[str, ...]
    reason_codes: tuple[str, ...]
    needs_approval: bool
    fingerprint: str | None
    summary: str | None
    """All that a person would be shown."""
    report_path: str


class JobCi(CiReport):
    job_id: str


class CredentialStatus(Model):
    host: str
    owner: str | None
    configured: bool
    source: str | None
    username: str | None
