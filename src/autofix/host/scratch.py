"""Make temp folders that go away even if autofix is killed."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autofix.host import cleanup, files

PREFIX = "autofix-"


def root() -> Path:
    """Return the temp folder. `tempfile.gettempdir` leaves a file when killed, and picks the source on a full disk."""
    return Path(chosen if os.access(chosen := os.environ.get("TMPDIR", ""), os.W_OK) else "/tmp")


@contextmanager
def folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a private, empty folder. Its name is short, because a socket's path must be."""
    path = (parent or root()).resolve() / f"{PREFIX}{secrets.token_hex(6)}"
    cleanup.watch(path)  # before it exists, so that no moment is left uncovered
    try:
        path.mkdir(mode=0o700)
        try:
            yield path
        finally:
            files.remove(path)
    finally:
        cleanup.forget(path)
