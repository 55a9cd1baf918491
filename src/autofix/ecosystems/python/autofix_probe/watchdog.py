"""End the process, and write its stack, if it is stuck where no signal handler can run."""

from __future__ import annotations

import faulthandler
import os
from functools import partial
from os import times  # bound now, because tests patch clocks
from typing import Any, Callable

_SHARED_SECONDS = 1


class Watchdog:
    """This uses faulthandler's timer. Each start of it costs a thread, so quick tests share one start."""

    def __init__(self, stack_file: str) -> None:
        file = os.open(stack_file, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._start = partial(faulthandler.dump_traceback_later, exit=True, file=file)
        self._cancel = faulthandler.cancel_dump_traceback_later
        self._seconds: float | None = None
        self._started_at = 0.0
        # A process has only one such timer, which pytest and fixtures use too.
        for name in ("dump_traceback_later", "cancel_dump_traceback_later"):
            setattr(faulthandler, name, partial(self._give_way, getattr(faulthandler, name)))

    def watch(self, seconds: float) -> None:
        """End the process after this long, or up to a second sooner."""
        if seconds != self._seconds or self._is_old():
            self._start(seconds)
            self._seconds, self._started_at = seconds, times().elapsed

    def stop(self, *, unless_fresh: bool = False) -> None:
        if not unless_fresh or self._is_old():
            self._give_way(self._cancel)

    def _is_old(self) -> bool:
        return times().elapsed - self._started_at >= _SHARED_SECONDS

    def _give_way(self, call: Callable[..., None], *arguments: Any, **options: Any) -> None:
        self._seconds = None
        call(*arguments, **options)
