"""Decide how many check copies are in use at once: at most one for each core."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from autofix.host import stop

_AT_FIRST = 2  # one for the suite, and one for the short runs


class Slots:
    """A copy can take minutes and gigabytes to make, so one is added only once a run has waited that long."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._count = self._free = min(most, _AT_FIRST)
        self._changed = threading.Condition()
        self._added_at = time.monotonic()

    @contextmanager
    def held(self, seconds_to_make: Callable[[int], float]) -> Iterator[None]:
        """Wait for a slot. `seconds_to_make` says how long the copy with a given number would take to make."""
        started = time.monotonic()
        with self._changed:
            while not self._free:
                waited = time.monotonic() - max(started, self._added_at)
                if self._count < self._most and waited >= seconds_to_make(self._count):
                    self._count, self._free, self._added_at = self._count + 1, 1, time.monotonic()
                elif not self._changed.wait(stop.POLL_SECONDS):
                    stop.check()
            self._free -= 1
        try:
            yield
        finally:
            with self._changed:
                self._free += 1
                self._changed.notify_all()
