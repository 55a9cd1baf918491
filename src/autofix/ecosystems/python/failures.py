"""Tell from the facts about an exception what kind of failure it is."""

import re
from collections.abc import Callable

from pydantic import BaseModel

from autofix.contracts.roles import Role
from autofix.contracts.runs import Failure, FailureKind
from autofix.host.text import plain, shorten

_UNITTEST_FIXTURES = {"setUp", "asyncSetUp", "tearDown", "asyncTearDown"}
_VOLATILE = re.compile(r"(?<= at )0x[0-9a-f]+|(?<= id=')\d+|(?<=/pytest-)\d+|(?<=<temp>/tmp)\w{8}")
_PYTEST_TIMEOUT = re.compile(r"Failed: Timeout \(?>")


class PytestFrame(BaseModel, defer_build=True):
    file: str
    line: int | None
    function: str
    passes_name: bool = False
    """This is true if this code passes the absent name as a keyword."""


class PythonError(BaseModel, defer_build=True):
    """This holds what `autofix_probe.errors.describe` saw of an exception."""

    types: list[str]
    text: str
    frames: list[PytestFrame]
    unparsable: str | None
    absent_name: str | None
    absent_from: list[str]
    absent_module: str | None


class PytestClassifier:
    def __init__(self, role: Callable[[str], Role], portable: Callable[[str], str]) -> None:
        self._role = role
        self._portable = portable

    def failure(self, phase: str, error: PythonError | None, detail: str, subtest: str) -> Failure:
        """Build the failure of one phase of a test: collect, setup, call or teardown."""
        detail = self._portable(plain(detail))
        if error is None:  # such as a strict xfail that passed
            kind = {"collect": FailureKind.LOAD, "call": FailureKind.EXCEPTION}.get(phase, FailureKind.FIXTURE)
            return Failure(kind=kind, message=self._summary(detail), detail=detail)
        kind = self._kind(phase, error)
        place = next(filter(self._in_tests, reversed(error.frames)), None)
        text = error.text
        if "SyntaxError" in error.types:
            text = text.strip().rpartition("\n")[2] + (f" ({error.unparsable})" if error.unparsable else "")
        elif "OutOfTime" in error.types:
            text = text.partition(": ")[2]
        elif "FixtureLookupError" in error.types:
            text = next((line[1:] for line in detail.splitlines() if line.startswith("E ")), text)
        return Failure(
            kind=kind,
            message=self._summary(f"[{subtest}] {text}" if subtest else text),
            detail=detail,
            file=place.file if place else None,
            line=place.line if place else None,
            missing_name=error.absent_name if kind is FailureKind.MISSING_NAME else error.absent_module,
        )

    def _kind(self, phase: str, error: PythonError) -> FailureKind:
        if "OutOfTime" in error.types or _PYTEST_TIMEOUT.search(error.text):
            return FailureKind.TIMEOUT
        if self._test_uses_missing_name(error):
            return FailureKind.MISSING_NAME
        if phase == "collect":
            return FailureKind.LOAD
        if phase != "call" or any(f.function in _UNITTEST_FIXTURES and self._in_tests(f) for f in error.frames):
            return FailureKind.FIXTURE
        if "ImportError" in error.types or error.unparsable:
            return FailureKind.LOAD
        raised_by_project = bool(error.frames) and not self._in_tests(error.frames[-1])
        if {"AssertionError", "Failed", "DocTestFailure"} & set(error.types) and not raised_by_project:
            return FailureKind.ASSERTION
        return FailureKind.EXCEPTION

    def _test_uses_missing_name(self, error: PythonError) -> bool:
        """Tell whether the test itself uses a name that the project lacks. In project code, that is a plain bug."""
        if not any(self._role(file) is Role.SOURCE for file in error.absent_from):
            return False
        for frame in reversed(error.frames):
            if self._in_tests(frame):
                return frame is error.frames[-1] or "TypeError" not in error.types or frame.passes_name
            handed_on = "TypeError" in error.types and not frame.passes_name  # through **kwargs
            if not handed_on and frame.function not in ("__getattr__", "__getattribute__"):
                return False
        return False

    def _in_tests(self, frame: PytestFrame) -> bool:
        return frame.function == "<doctest>" or self._role(frame.file).is_test_side

    def _summary(self, text: str) -> str:
        lines = [line.strip() for line in self._portable(plain(text)).splitlines() if line.strip()]
        return shorten(_VOLATILE.sub("...", "\n".join(lines[:2])), 400)
