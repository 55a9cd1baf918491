"""Records of where a change is published, and of how far publishing has come."""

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
        """Return the issue's identifier, `REPOSITORY_URL#NUMBER`, in lower case and under one name of its forge."""
        return f"{max(self.repository.urls).lower()}#{self.number}"


class PullRef(Model):
    repository: Repository
    number: int
    url: str


class Push(Model):
    """A planned push. It is recorded first, so that a resumed job finds the pull request that it may have opened."""

    head_repository: Repository
    branch: str


class Publication(Model):
    """The outcome of publishing one round."""

    status: PublicationStatus
    decision: str
    """This is `approved`, `standing_permission`, `already_published`, or the reason code of what kept it back."""
    message: str = ""


class PublishCheck(Model):
    job_id: str
    applicable: bool
    allowed: bool
    """This is true if publishing needs nothing more than an approval."""
    reasons: tuple[str, ...]
    reason_codes: tuple[str, ...]
    needs_approval: bool
    fingerprint: str | None
    summary: str | None
    """This holds all that a person would be shown."""
    report_path: str


class JobCi(CiReport):
    job_id: str


class CredentialStatus(Model):
    host: str
    owner: str | None
    configured: bool
    source: str | None
    username: str | None
