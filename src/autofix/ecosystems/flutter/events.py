"""Read the JSON reporter of `dart test` and `flutter test`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from autofix.contracts.runs import Failure, FailureKind, Outcome, TestRef, TestReport, TestResult
from autofix.ecosystems.flutter.failures import DartPackage, load_failure, run_failure
from autofix.ecosystems.kit.results import make_result, with_unique_ids

REPEATED_NAME = "{} ({})"
_FIXTURE = re.compile(r"\((?:setUpAll|tearDownAll)\)$")
_DIED = re.compile(r"Shell subprocess (?:crashed|ended|terminated)")


@dataclass
class _DartTest:
    name: str
    file: str
    is_loader: bool
    exceptions: list[str] = field(default_factory=list)
    """Flutter's framework caught and printed these."""
    errors: list[dict[str, Any]] = field(default_factory=list)
    done: dict[str, Any] | None = None


def read_events(stream: str, package: DartPackage, *, timed_out: bool = False) -> TestReport:
    suites: dict[int, str] = {}
    tests: dict[int, _DartTest] = {}
    finished = False
    for event in _events(stream):
        match event:
            case {"type": "suite", "suite": {"id": int(suite), "path": str(path)}}:
                suites[suite] = package.path_of(path) or path
            case {"type": "testStart", "test": {"id": int(key), "name": str(name), "suiteID": int(suite)} as test}:
                tests[key] = _DartTest(name, suites.get(suite, ""), is_loader=not test.get("groupIDs"))
            case {"type": "print", "testID": int(key), "message": str(text)} if key in tests:
                tests[key].exceptions += [text] if "EXCEPTION CAUGHT BY" in text else []
            case {"type": "error", "testID": int(key)} if key in tests:
                tests[key].errors.append(event)  # also after its testDone, which it then overrules
            case {"type": "testDone", "testID": int(key)} if key in tests:
                tests[key].done = event
            case {"type": "done", "success": bool()}:
                finished = True
    results = [found for test in tests.values() if (found := _result(test, package, timed_out))]
    problem = None if finished else "The test run ran out of time." if timed_out else "The test run stopped midway."
    return TestReport(results=with_unique_ids(results, REPEATED_NAME), problem=problem)


def _events(stream: str) -> Iterator[Any]:
    for line in stream.split("\n"):
        with suppress(ValueError):
            yield json.loads(line)


def _result(test: _DartTest, package: DartPackage, timed_out: bool) -> TestResult | None:
    failure = _failure(test, package, timed_out)
    if not failure and (test.done is None or test.done.get("hidden")):
        return None
    skipped = test.done and test.done.get("skipped")  # its result reads "success"
    name, function = (test.file, None) if test.is_loader else (f"{test.file}: {test.name}", test.name)
    outcome = failure or (Outcome.SKIPPED if skipped else Outcome.PASSED)
    return make_result(name, TestRef(file=test.file, function=function), outcome)


def _failure(test: _DartTest, package: DartPackage, timed_out: bool) -> Failure | None:
    if not test.errors and test.done and test.done.get("result") == "success":
        return None
    text = "\n".join([*test.exceptions, *(f"{each.get('error')}\n{each.get('stackTrace')}" for each in test.errors)])
    if test.is_loader:
        return load_failure(text, test.file, package) if text else None
    if timed_out and not text:
        return Failure(kind=FailureKind.TIMEOUT, message="The run's time ran out in this test.")
    if not text or _DIED.search(text):
        return Failure(kind=FailureKind.CRASH, message="The test's process ended before the test did.", detail=text)
    is_assertion = any(error.get("isFailure") for error in test.errors[:1])
    failure = run_failure(text, test.file, package, is_assertion=is_assertion)
    return failure.model_copy(update={"kind": FailureKind.FIXTURE}) if _FIXTURE.search(test.name) else failure
