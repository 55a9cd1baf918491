"""Wait for asynchronous libraries from synchronous code, and stay ready to stop."""

from collections.abc import Iterator
from concurrent import futures
from contextlib import contextmanager
from typing import TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal

from autofix.host import stop

T = TypeVar("T")


@contextmanager
def event_loop() -> Iterator[BlockingPortal]:
    """Yield an event loop in its own thread. Whatever still runs on it at the end is cancelled and awaited."""
    with start_blocking_portal() as portal:
        yield portal
        portal.call(portal.stop, True)


def wait(future: futures.Future[T]) -> T:
    try:
        while not futures.wait([future], stop.POLL_SECONDS).done:
            stop.check()
        return future.result()
    finally:
        future.cancel()
