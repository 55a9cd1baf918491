"""Records of where a job's code comes from, and of where its result goes."""

from enum import StrEnum

from autofix.contracts.model import Model


class SourceKind(StrEnum):
    LOCAL_GIT = "local_git"
    LOCAL_DIRECTORY = "local_directory"
    REMOTE = "remote"


class Origin(Model):
    kind: SourceKind
    location: str
    """This is an absolute path or a URL."""
    base: str
    """Everything is proven against this commit."""
    base_branch: str | None = None
    """This branch is checked to see whether the base has moved."""


class CommitRange(Model):
    """A change that already exists: its head, and the commits that the base does not have."""

    head: str
    commits: tuple[str, ...]
    is_uncommitted: bool = False
    """The head is autofix's own commit of a working tree. It is not among `commits`, and only the job has it."""


class DeliveryStatus(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    ROLLED_BACK = "rolled_back"
    RECOVERY_REQUIRED = "recovery_required"


class Delivery(Model):
    """A change on its way to the source. It is recorded before the source is touched, and again afterwards."""

    status: DeliveryStatus = DeliveryStatus.PENDING
    tree: str
    commit: str | None = None
    parent: str | None = None
    branch: str | None = None
    backup: str | None = None
    verified_copy: str | None = None
    """Both paths are relative to the job's folder."""


class LeftOutReason(StrEnum):
    IGNORED = "ignored"
    GENERATED = "generated"
    BACKUP = "backup"
    SCRATCH = "scratch"
    OUTPUT = "output"
    NOTES = "notes"


class LeftOutFile(Model):
    """A new file in an agent's workspace that is no part of its change. A folder's path ends in a slash."""

    path: str
    reason: LeftOutReason

    def __str__(self) -> str:
        why = {
            LeftOutReason.IGNORED: "git ignores it",
            LeftOutReason.GENERATED: "named like what the project's tools generate",
            LeftOutReason.BACKUP: "looks like a backup",
            LeftOutReason.SCRATCH: "looks like a throw-away file",
            LeftOutReason.OUTPUT: "looks like a command's output",
            LeftOutReason.NOTES: "looks like working notes",
        }
        return f"{self.path} ({why[self.reason]})"
