"""Track what a long run is doing, so that it can be shown while it lasts and logged if it is stopped."""

import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from autofix.host.capture import OUTPUT_LIMIT, Capture
from autofix.host.redact import redact
from autofix.host.text import plain

_TAIL_BYTES = 8192
_LONGEST_DETAIL = 200


@dataclass
class TestCount:
    """How far a test runner has got."""

    finished: int = 0
    total: int | None = None
    running: list[str] = field(default_factory=list)
    current: tuple[str, str] | None = None
    failed: list[tuple[str, str]] = field(default_factory=list)
    """Both name a test by its file and function, if the runner says them."""

    def __str__(self) -> str:
        count = f"{self.finished:,} of {self.total:,}" if self.total else f"{self.finished:,} done"
        return f"{count}, now {self.running[0]}" if self.running else count


class Activity:
    """One install, test run or run of the checks, with the output of its commands so far."""

    def __init__(self, title: str = "") -> None:
        self.title = title
        self.output = Capture(OUTPUT_LIMIT)
        self.count_tests: Callable[[], TestCount] | None = None
        self._tail = b""
        self.count = TestCount()
        """This is what `describe` saw last."""
        self._counted_at = time.monotonic()

    @property
    def seconds_without_progress(self) -> float:
        return time.monotonic() - self._counted_at

    def add_command(self, argv: Sequence[str | Path]) -> None:
        self.add_output(f"\n$ {shlex.join(map(str, argv))}\n".encode(errors="replace"))

    def add_output(self, chunk: bytes) -> None:
        self.output.feed(chunk)
        self._tail = (self._tail + chunk)[-_TAIL_BYTES:]

    def describe(self) -> str:
        """Return the title with the count of tests or, if no test has begun, the last line that is no warning."""
        count_tests = self.count_tests
        count = count_tests() if count_tests else TestCount()
        if count != self.count:
            self._counted_at, self.count = time.monotonic(), count
        # A line that is cut at either end could hold part of a secret, which would not be masked.
        lines = plain(self._tail.decode(errors="replace")).split("\n")[1:-1]
        telling = (line for line in reversed(lines) if line.strip() and "warn" not in line[:12].lower())
        detail = str(count) if count != TestCount() else next(telling, "")
        detail = " ".join(plain(redact(detail)).split())[:_LONGEST_DETAIL]
        return f"{self.title}: {detail}" if detail else self.title


_current: ContextVar[Activity | None] = ContextVar("activity", default=None)


def current() -> Activity:
    """Return the activity that this thread works on, or one that nobody watches."""
    return _current.get() or Activity()


@contextmanager
def tracking(title: str) -> Iterator[Activity]:
    activity = Activity(title)
    token = _current.set(activity)
    try:
        yield activity
    finally:
        _current.reset(token)


@contextmanager
def counting_tests(count: Callable[[], TestCount]) -> Iterator[None]:
    """Describe the current activity by this count during the block. Another thread calls `count`."""
    activity = current()
    activity.count_tests = count
    yield
    activity.count_tests = None  # a run that is stopped keeps its count, for the log
