"""Count the time that something spends at work, in its own thread and in the programs that it starts."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Work:
    parts: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return sum(self.parts)


_current: ContextVar[Work | None] = ContextVar("work", default=None)


@contextmanager
def counted() -> Iterator[Work]:
    """Count the block's work. Waiting for a lock or for a check copy is none. An inner block keeps its programs."""
    work, started = Work(), time.thread_time()
    token = _current.set(work)
    try:
        yield work
    finally:
        _current.reset(token)
        work.parts.append(time.thread_time() - started)


def add(seconds: float) -> None:
    if work := _current.get():
        work.parts.append(seconds)
