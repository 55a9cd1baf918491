"""Make temp folders that go away even if autofix is killed."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autofix.host import cleanup, files

PREFIX = "autofix-"
_SHARED = Path("/tmp")
# A socket's path has 104 bytes on macOS. With our folder's name, this is as long as the TMPDIR that tests have there.
_LONGEST_ROOT = 27


def root() -> Path:
    """Return the temp folder. `tempfile.gettempdir` leaves a file when killed, and picks the source on a full disk."""
    return Path(chosen) if os.access(chosen := os.environ.get("TMPDIR", ""), os.W_OK) else _SHARED


def short_root() -> Path:
    """Return a temp folder whose path leaves room for sockets. A Mac's own TMPDIR does not, once a folder is added."""
    is_long = len(bytes(root().resolve())) > _LONGEST_ROOT
    return _SHARED if is_long and os.access(_SHARED, os.W_OK) and can_run_programs(_SHARED) else root()


def can_run_programs(place: Path) -> bool:
    return not os.statvfs(place).f_flag & getattr(os, "ST_NOEXEC", 0)


@contextmanager
def folder(parent: Path | None = None, name: str | None = None) -> Iterator[Path]:
    """Yield a private, empty folder. Its name is short, because a socket's path must be."""
    path = (parent or root()).resolve() / (name or f"{PREFIX}{secrets.token_hex(6)}")
    cleanup.watch(path)  # before it exists, so that no moment is left uncovered
    try:
        path.mkdir(mode=0o700)
        try:
            yield path
        finally:
            files.remove(path)
    finally:
        cleanup.forget(path)
