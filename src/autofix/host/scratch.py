"""Temp folders that go away even if autofix is killed."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autofix.host import files, janitor


@contextmanager
def folder(parent: str | None = None) -> Iterator[Path]:
    """Private and empty. Its name is short, because a socket's path must be."""
    path = Path(parent or tempfile.gettempdir()).resolve() / f"autofix-{secrets.token_hex(6)}"
    janitor.watch(path)  # before it exists, so that no moment is left uncovered
    try:
        path.mkdir(mode=0o700)
        try:
            yield path
        finally:
            files.remove(path)
    finally:
        janitor.forget(path)
