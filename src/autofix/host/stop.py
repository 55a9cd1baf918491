"""Stop work in every thread that serves it, on Ctrl-C or `autofix cancel`."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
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


def wait_for(event: threading.Event) -> None:
    while not event.wait(POLL_SECONDS):
        check()


class ThreadPool:
    """Threads whose work stops when that of the caller does, or when the pool is closed."""

    def __init__(self, size: int | None = None) -> None:
        self._executor = ThreadPoolExecutor(size)
        self.stopping = threading.Event()

    def submit(self, call: Callable[..., T], *arguments: object) -> Future[T]:
        with when(self.stopping.is_set):
            return self._executor.submit(copy_context().run, call, *arguments)

    def close(self) -> None:
        self.stopping.set()
        self._executor.shutdown(cancel_futures=True)


def in_parallel(*calls: Callable[[], T]) -> list[T]:
    """Run the calls in threads. The first to raise stops the others, and none outlives this call."""
    if len(calls) <= 1:
        return [call() for call in calls]
    errors: list[BaseException] = []

    def guarded(call: Callable[[], T]) -> T:
        try:
            return call()
        except BaseException as error:
            errors.append(error)
            pool.stopping.set()
            raise

    with closing(ThreadPool(len(calls))) as pool:
        futures = [pool.submit(guarded, call) for call in calls]
        try:
            return [future.result() for future in futures]
        except Stopped:
            raise errors[0] from None
