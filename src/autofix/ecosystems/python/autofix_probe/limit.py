"""Limit the time that each test may take."""

from __future__ import annotations

import faulthandler
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from .channel import Channel

GRACE_SECONDS = 5


class OutOfTime(pytest.fail.Exception):  # type: ignore[misc,name-defined]
    """A test ran for too long. Like pytest's own outcomes, this passes through `except Exception`."""


class TimeLimit:
    """This fails a slow test with an alarm, and ends the process if the test ignores the alarm."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._was_overdue = False
        self._seconds = channel.request["test_seconds"]
        self._stack_file = os.open(channel.request["stuck"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Iterator[None]:
        with self._limited():
            yield

    pytest_runtest_call = pytest_runtest_teardown = pytest_runtest_setup

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        """End the process if a thread that a stopped test left behind keeps it from exiting."""
        if self._was_overdue:
            faulthandler.dump_traceback_later(GRACE_SECONDS, exit=True, file=self._stack_file)

    @contextmanager
    def _limited(self) -> Iterator[None]:
        faulthandler.dump_traceback_later(self._seconds + GRACE_SECONDS, exit=True, file=self._stack_file)
        alarm_is_free = signal.getsignal(signal.SIGALRM) == signal.SIG_DFL  # else pytest-timeout or the project has it
        if alarm_is_free:
            signal.signal(signal.SIGALRM, self._on_alarm)
            signal.setitimer(signal.ITIMER_REAL, self._seconds)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
            if alarm_is_free and signal.getsignal(signal.SIGALRM) == self._on_alarm:
                signal.setitimer(signal.ITIMER_REAL, 0)
                signal.signal(signal.SIGALRM, signal.SIG_DFL)

    def _on_alarm(self, *_: Any) -> None:
        self._was_overdue = True
        self._channel.send("overdue")  # it stands even if the test swallows the exception
        raise OutOfTime(f"The test ran for more than {self._seconds:g} s.")
