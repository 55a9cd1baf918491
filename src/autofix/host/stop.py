"""Stop work in every thread that serves it, on Ctrl-C or `autofix cancel`."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

from autofix.contracts.errors import Stopped

T = TypeVar("T")
POLL_SECONDS = 0.2

_conditions: ContextVar[tuple[Callable[[], bool], ...]] = ContextVar("stop_conditions", default=())


@contextmanager
def when(condition: Callable[[], bool]) -> Iterator[None]:
    """Make waiting on a process or in `sleep` raise Stopped inside this block, once `condition` holds."""
    token = _conditions.set((*_conditions.get(), condition))
    try:
        yield
    finally:
        _conditions.reset(token)


@contextmanager
def postponed() -> Iterator[None]:
    """Let a short clean-up finish although the work around it has been told to stop."""
    token = _conditions.set(())
    try:
        yield
    finally:
        _conditions.reset(token)


def check() -> None:
    if any(condition() for condition in _conditions.get()):
        raise Stopped


def sleep(seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        check()
        time.sleep(min(left, POLL_SECONDS))


def in_parallel(*calls: Callable[[], T]) -> list[T]:
    """Run the calls in threads. The first to raise stops the others, and none outlives this call."""
    if len(calls) <= 1:
        return [call() for call in calls]
    errors: list[BaseException] = []
    abandoned = threading.Event()

    def guarded(call: Callable[[], T]) -> T:
        try:
            return call()
        except BaseException as error:
            errors.append(error)
            abandoned.set()
            raise

    with when(abandoned.is_set), ThreadPoolExecutor(len(calls)) as pool:
        futures = [pool.submit(copy_context().run, guarded, call) for call in calls]
        try:
            return [future.result() for future in futures]
        except Stopped:
            raise errors[0] from None
        finally:
            abandoned.set()
