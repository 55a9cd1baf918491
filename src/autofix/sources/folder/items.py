"""Read what one path of a folder holds, and replace it so that a power cut leaves no half of it."""

import hashlib
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from autofix.host.files import is_direct


class FolderItem(NamedTuple):
    mode: int
    """This is `st_mode`, with the kind of file."""
    oid: str = ""
    """This is git's id for a file's content or a link's target."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


def same(one: FolderItem | None, other: FolderItem | None) -> bool:
    """Compare two items but for their permissions, which some file systems do not keep."""
    if one is None or other is None:
        return one is other
    return (stat.S_IFMT(one.mode), one.oid) == (stat.S_IFMT(other.mode), other.oid)


def blob_id(content: bytes) -> str:
    """Compute the id that `read_item` gives a file with this content."""
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def read_item(path: Path) -> FolderItem | None:
    if not is_direct(path) or not os.path.lexists(path):
        return None
    status = path.lstat()
    digest = hashlib.sha1(b"blob %d\0" % status.st_size, usedforsecurity=False)
    if stat.S_ISLNK(status.st_mode):
        digest.update(os.readlink(bytes(path)))  # noqa: PTH115 (pathlib would tidy the target)
    elif stat.S_ISREG(status.st_mode):
        with path.open("rb") as stream:
            hashlib.file_digest(stream, lambda: digest)
    else:
        return FolderItem(status.st_mode)
    return FolderItem(status.st_mode, digest.hexdigest())


def create_item(staged: Path, item: FolderItem, content: bytes, *, like: Path) -> None:
    """Build the item beside the folder's files, with the owner and the attributes of what it will replace."""
    if stat.S_ISLNK(item.mode):
        staged.symlink_to(os.fsdecode(content))
        return
    if item.is_folder:
        staged.mkdir()
    else:
        staged.write_bytes(content)
        sync(staged)
    replaces_a_file = like.is_file() and not like.is_symlink()
    with suppress(PermissionError):  # only root can give a file away, and some file systems have no modes
        status = (like if replaces_a_file else like.parent).stat()
        os.chown(staged, status.st_uid, status.st_gid)
    with suppress(PermissionError):
        if replaces_a_file:
            shutil.copystat(like, staged)
            os.utime(staged)  # or a build tool would take it for unchanged
        staged.chmod(stat.S_IMODE(item.mode))


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
