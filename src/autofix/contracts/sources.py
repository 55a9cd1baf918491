"""Where a job's code comes from, and where its result goes."""

from enum import StrEnum

from autofix.contracts.model import Model


class SourceKind(StrEnum):
    LOCAL_GIT = "local_git"
    LOCAL_DIRECTORY = "local_directory"
    REMOTE = "remote"


class Origin(Model):
    kind: SourceKind
    location: str
    """An absolute path or a URL."""
    base: str
    """The commit that everything is proven against."""
    base_branch: str | None = None
    """Where to look whether the base has moved."""


class DeliveryStatus(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    ROLLED_BACK = "rolled_back"
    RECOVERY_REQUIRED = "recovery_required"


class Delivery(Model):
    """Recorded before the source is touched, and again afterwards."""

    status: DeliveryStatus = DeliveryStatus.PENDING
    tree: str
    commit: str | None = None
    parent: str | None = None
    branch: str | None = None
    backup: str | None = None
    verified_copy: str | None = None
    """Both relative to the job's folder."""
