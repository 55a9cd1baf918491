"""Report each test as it starts and ends."""

from __future__ import annotations

import sys
from collections.abc import Generator
from importlib.machinery import PathFinder
from typing import Any

import pytest

from .channel import Channel
from .errors import describe, file_of
from .selection import function_of, path_of

DETAIL_LIMIT = 20000


class Recorder:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._error: dict[str, Any] | None = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None, Any, None]:
        outcome = yield
        error = outcome.excinfo and outcome.excinfo[1]
        if type(error).__name__ in ("ConftestImportFailure", "OutOfTime"):
            facts = describe(error, self._channel)
            outermost = next((frame["file"] for frame in facts["frames"]), None)
            file = self._channel.relative(error.path) if hasattr(error, "path") else outermost
            self._channel.send("unloaded", id=file, file=file, outcome="failed", error=facts, detail=str(error))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        if isinstance(collector, pytest.File):
            self._channel.send("loading", id=collector.nodeid, file=self._channel.relative(path_of(collector)))
        outcome = yield
        if outcome.excinfo:  # such as `sys.exit()`, which ends the run
            return
        self._channel.send("loaded")
        report = outcome.get_result()
        if not report.passed:
            raised = getattr(getattr(report, "call", None), "excinfo", None)
            self._channel.send(
                "unloaded",
                id=report.nodeid,
                file=self._channel.relative(path_of(collector)),
                outcome=report.outcome,
                error=describe(raised.value, self._channel) if raised and report.failed else None,
                detail=_detail(report),
                reason=_skip_reason(report),
            )

    def pytest_collection_finish(self, session: Any) -> None:
        self._channel.send("collected", count=len(session.items))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool | None:
        """When only a list is asked for, report the tests in place of running them."""
        if not self._channel.request["list_only"]:
            return None
        for item in session.items:
            self._started(item)
            self._channel.send("ended")
        return True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        self._started(item)
        outcome = yield
        if not outcome.excinfo:
            self._channel.send("ended")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        """Describe the exception. Only this hook is given the exception itself, also for a subtest."""
        outcome = yield
        failed = call.excinfo and not outcome.excinfo and outcome.get_result().failed
        self._error = describe(call.excinfo.value, self._channel) if failed else None

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            facts = {"error": self._error, "detail": _detail(report), "subtest": _subtest(report)}
            self._channel.send("phase", phase=report.when, outcome="failed", **facts)
        elif not hasattr(report, "context") and (report.skipped or report.when == "call"):  # a subtest has a context
            self._channel.send("phase", phase=report.when, outcome=report.outcome, reason=_skip_reason(report))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        origins = {name: _origin(name) for name in self._channel.request["packages"]}
        foreign = {name: file for name, file in origins.items() if file and not self._is_ours(file)}
        self._channel.send("finished", status=int(exitstatus), foreign=foreign)

    def _started(self, item: Any) -> None:
        file = self._channel.relative(path_of(item))
        self._channel.send("started", id=item.nodeid, file=file, function=function_of(item))

    def _is_ours(self, file: str) -> bool:
        """Tell whether a file is not an installed release. A copy that a test made in its temp folder is not one."""
        return not file.startswith(sys.prefix + "/") or self._channel.relative(file) is not None


def _origin(name: str) -> str | None:
    """Return the file that a module came from or, if the suite only starts subprocesses, would come from."""
    if name in sys.modules:
        return file_of(sys.modules[name])
    spec = None if "." in name else PathFinder.find_spec(name)
    return spec.origin if spec else None


def _subtest(report: Any) -> str:
    """Return the label of the subtest that this report is of, so that two rows that fail alike can be told apart."""
    context = getattr(report, "context", None)
    values = [f"{name}={value}" for name, value in getattr(context, "kwargs", {}).items()]
    return " ".join(filter(None, [str(getattr(context, "msg", None) or ""), *values]))[:100]


def _skip_reason(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}".rstrip(": ")[:200]
    said = report.longrepr[-1] if isinstance(report.longrepr, tuple) else ""
    return str(said).replace("Skipped: ", "", 1)[:200]


def _detail(report: Any) -> str:
    text = str(report.longrepr)
    return text if len(text) <= DETAIL_LIMIT else text[: DETAIL_LIMIT // 2] + "\n...\n" + text[-DETAIL_LIMIT // 2 :]
