"""Locks between processes and threads. The system releases one when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from autofix.host import stop


@contextmanager
def attempt(path: Path, patience: float = 0) -> Iterator[bool]:
    """Hold the lock if it is free; the value says whether it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, timeout=patience)
    try:
        lock.acquire()
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()


def is_held(path: Path) -> bool:
    """Asking takes the lock for an instant, so whoever wants it needs a little `patience`."""
    with attempt(path) as free:
        return not free


@contextmanager
def hold(path: Path) -> Iterator[None]:
    """Wait for the lock."""
    while True:
        with attempt(path) as held:
            if held:
                yield
                return
        stop.sleep(0.05)
