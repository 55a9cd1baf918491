"""Decide how many check copies are in use at once, at most one for each core, and which run gets the next."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from autofix.host import stop

_AT_FIRST = 2  # one for the suite, and one for the short runs

_is_urgent = ContextVar("is_urgent", default=False)


@contextmanager
def going_first() -> Iterator[None]:
    """Put the runs of this block ahead of those that are waiting, because further runs depend on their results."""
    token = _is_urgent.set(True)
    try:
        yield
    finally:
        _is_urgent.reset(token)


class Slots:
    """A copy can take minutes and gigabytes to make, so one is added only once a run has waited that long."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._count = self._free = min(most, _AT_FIRST)
        self._changed = threading.Condition()
        self._added_at = time.monotonic()
        self._waiting: list[tuple[bool, float, int]] = []

    @contextmanager
    def held(self, seconds_to_make: Callable[[int], float]) -> Iterator[None]:
        """Wait for a slot. `seconds_to_make` says how long the copy with a given number would take to make."""
        self._take(seconds_to_make)
        try:
            yield
        finally:
            with self._changed:
                self._free += 1
                self._changed.notify_all()

    def _take(self, seconds_to_make: Callable[[int], float]) -> None:
        started = time.monotonic()
        place = not _is_urgent.get(), started, threading.get_ident()
        with self._changed:
            self._waiting.append(place)
            try:
                while not (self._free and place == min(self._waiting)):
                    waited = time.monotonic() - max(started, self._added_at)
                    if not self._free and self._count < self._most and waited >= seconds_to_make(self._count):
                        self._count, self._free, self._added_at = self._count + 1, 1, time.monotonic()
                        self._changed.notify_all()
                    elif not self._changed.wait(stop.POLL_SECONDS):
                        stop.check()
                self._free -= 1
            finally:
                self._waiting.remove(place)
                self._changed.notify_all()
