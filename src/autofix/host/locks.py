"""Locks between processes and threads. The system releases one when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from autofix.host import stop


@contextmanager
def attempt(path: Path) -> Iterator[bool]:
    """Hold the lock if it is free; the value says whether it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()


@contextmanager
def hold(path: Path) -> Iterator[None]:
    """Wait for the lock."""
    while True:
        with attempt(path) as held:
            if held:
                yield
                return
        stop.sleep(0.05)
