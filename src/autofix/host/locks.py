"""Locks between processes and threads. The system releases one when its holder dies."""

import fcntl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from weakref import WeakValueDictionary

from autofix.contracts.errors import InputError

_turns: WeakValueDictionary[Path, threading.Semaphore] = WeakValueDictionary()


@contextmanager
def attempt(path: Path, patience: float = 0) -> Iterator[bool]:
    """Hold the lock if it is free within `patience` seconds, and yield whether it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + patience
    with path.open("ab") as file:
        while not (held := _take(file, fcntl.LOCK_EX)) and time.monotonic() < deadline:
            time.sleep(0.01)
        try:
            yield held
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # closing would not do while a child that is just starting shares it


def is_held(path: Path) -> bool:
    """Tell whether the lock is held. Asking takes it for an instant, so `attempt` needs a little `patience`."""
    try:
        with path.open("rb") as file:
            return not _take(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


@contextmanager
def hold(path: Path) -> Iterator[None]:
    """Wait for the lock, and hold it for the length of the block."""
    from autofix.host import stop  # `status` needs none of its imports

    # Threads of one process queue for a lock in memory, which wakes the next one at once.
    turn = _turns.setdefault(path, threading.Semaphore())
    while not turn.acquire(timeout=stop.POLL_SECONDS):
        stop.check()
    try:
        while True:
            with attempt(path) as held:
                if held:
                    yield
                    return
            stop.sleep(0.05)
    finally:
        turn.release()


@contextmanager
def hold_or_refuse(path: Path, refusal: str, patience: float = 0) -> Iterator[None]:
    """Hold the lock for the length of the block, or raise the error `busy` with this message."""
    with attempt(path, patience) as held:
        if not held:
            raise InputError("busy", refusal)
        yield


def _take(file: IO[bytes], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
