"""Limit the time that each test, and the loading of each test file, may take."""

from __future__ import annotations

import atexit
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import pytest

from .channel import Channel
from .watchdog import Watchdog

GRACE_SECONDS = 5
_SLOW_SECONDS = 4
# The alarm never gets to repeat. Its interval only tells it from an alarm that the project has set.
_OUR_INTERVAL = 86400


class OutOfTime(pytest.fail.Exception):  # type: ignore[misc,name-defined]
    """A test ran for too long. Like pytest's own outcomes, this passes through `except Exception`."""


class TimeLimit:
    """This fails a slow test with an alarm, and ends the process if the test ignores the alarm."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._seconds: float | None = None
        self._slow_failures = 0
        self._watchdog = Watchdog(channel.request["stuck"])

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Iterator[None]:
        with self._limited(self._channel.request["test_seconds"], more_may_follow=True):
            yield

    pytest_runtest_call = pytest_runtest_teardown = pytest_runtest_setup

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Iterator[None]:
        if call.excinfo:  # describing a failure may take long
            self._watchdog.stop()
        yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Iterator[None]:
        yield
        self._watchdog.stop()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_load_initial_conftests(self) -> Iterator[None]:
        with self._limited(self._channel.request["load_seconds"]):
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: Any) -> Iterator[None]:
        is_limited = self._seconds is None and not isinstance(collector, pytest.Session)
        with self._limited(self._channel.request["load_seconds"]) if is_limited else nullcontext():
            yield

    def pytest_sessionstart(self, session: Any) -> None:
        self._session = session

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed and report.duration >= _SLOW_SECONDS:
            self._slow_failures += 1
            if self._slow_failures == self._channel.request["most_slow_failures"]:
                self._session.shouldstop = f"{self._slow_failures} tests failed slowly. They may need a service"

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        """End the process if a thread, a child or an exit handler that a test left behind keeps it from exiting."""
        end_soon = partial(self._watchdog.watch, GRACE_SECONDS)
        atexit.register(end_soon)
        if threading.active_count() > 1:  # Python waits for threads before it calls any exit handler
            end_soon()

    @contextmanager
    def _limited(self, seconds: float, *, more_may_follow: bool = False) -> Iterator[None]:
        self._seconds = seconds
        self._watchdog.watch(seconds + GRACE_SECONDS)
        alarm_is_free = signal.getsignal(signal.SIGALRM) == signal.SIG_DFL  # else pytest-timeout or the project has it
        if alarm_is_free:
            signal.signal(signal.SIGALRM, self._on_alarm)
            signal.setitimer(signal.ITIMER_REAL, seconds, _OUR_INTERVAL)
        try:
            yield
        finally:
            self._watchdog.stop(unless_fresh=more_may_follow)
            if signal.getitimer(signal.ITIMER_REAL)[1] == _OUR_INTERVAL:
                signal.setitimer(signal.ITIMER_REAL, 0)
            if signal.getsignal(signal.SIGALRM) == self._on_alarm:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
            self._seconds = None

    def _on_alarm(self, *_: Any) -> None:
        self._channel.send("overdue")  # it stands even if the test swallows the exception
        raise OutOfTime(f"The test ran for more than {self._seconds:g} s.")
