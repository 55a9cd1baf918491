"""Rename files without destroying any. Python's own rename silently replaces what is at the target."""

import ctypes
import errno
import os
import sys
from pathlib import Path

_CURRENT_FOLDER = -100  # AT_FDCWD
_EXCHANGE = 2
_NO_REPLACE = 4 if sys.platform == "darwin" else 1
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


def replace_keeping(source: Path, target: Path) -> None:
    """Replace the target in one step, and leave its old file at `source`, if the file system can do that."""
    _rename(source, target, _EXCHANGE)


def move_to_new_name(source: Path, target: Path) -> None:
    """Move a file, and raise FileExistsError if the target exists and the file system can tell."""
    _rename(source, target, _NO_REPLACE)


def _rename(source: Path, target: Path, flags: int) -> None:
    sys.audit("os.rename", str(source), str(target), -1, -1)
    libc, old, new = ctypes.CDLL(None, use_errno=True), bytes(source), bytes(target)
    if hasattr(libc, "renameat2"):
        failed = libc.renameat2(_CURRENT_FOLDER, old, _CURRENT_FOLDER, new, flags)
    elif hasattr(libc, "renamex_np"):
        failed = libc.renamex_np(old, new, flags)
    else:
        failed = True
        ctypes.set_errno(errno.ENOSYS)
    if not failed:
        return
    if (number := ctypes.get_errno()) not in _UNSUPPORTED:
        raise OSError(number, os.strerror(number), str(source), None, str(target))
    source.replace(target)  # NFS and FAT have only this
