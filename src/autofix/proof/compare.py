"""Compare two runs of a suite, also where test ids hold a time or a row number."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from autofix.contracts.runs import Failure, FailureKind, Outcome, TestRef, TestReport, TestResult

T = TypeVar("T")
# A change moves the lines of its code, which does not make a failure another one.
_LINE_NUMBER = re.compile(r"(?:(?<=[a-z]):|(?<=\bline )(?=\d))\d+(?::\d+)?")


def by_function(results: Iterable[TestResult]) -> defaultdict[TestRef, list[TestResult]]:
    groups: defaultdict[tuple[str, str | None], list[TestResult]] = defaultdict(list)
    for result in results:
        groups[result.file, result.function].append(result)
    return defaultdict(list, {group[0].ref: group for group in groups.values()})


def new_failures(before: TestReport, after: TestReport) -> list[TestResult]:
    """Return the failures of `after` that `before` did not have."""
    failing = {(result.file, result.function) for result in after.having(Outcome.FAILED)}
    old, new = (
        by_function(result for result in report.results if (result.file, result.function) in failing)
        for report in (before, after)
    )
    failures = [result for ref, group in new.items() for result in _new_among(old[ref], group)]
    moved = _moved_leaks(before, after, failures)
    return [result for result in failures if result.id not in moved]


def _moved_leaks(before: TestReport, after: TestReport, failures: list[TestResult]) -> set[str]:
    """Return the ids of old tests that now take the blame for a leak. Each leak of `before` accounts for one."""
    if not (leaks := list(filter(_leak, failures))):
        return set()
    known, failing = {it.id for it in before.results}, {it.id for it in after.having(Outcome.FAILED)}
    leaks = [it for it in leaks if it.id in known]
    gone = [it for it in before.having(Outcome.FAILED) if it.id not in failing]
    return {it.id for it in leaks} - {it.id for it in unpaired(leaks, gone, _leak)}


def _leak(result: TestResult) -> str | None:
    """Describe an error of the garbage collector. It fails whichever test happens to run, and not the one at fault."""
    message = _message(result) or ""
    is_leak = "PytestUnraisableExceptionWarning" in message or "multiple unraisable exception warnings" in message
    return re.sub(r"'[^']*'|0x\w+|\d+", "", message) if is_leak else None


def changed_failures(before: TestReport, after: TestReport) -> list[TestResult]:
    """Return the tests that fail in both runs, and that have a failure in `after` that they did not have in `before`.

    A test that only gets further before it fails is not among them. Both runs must be of the same test files.
    """
    old = {result.id: result.failure for result in before.results if result.failure}
    pairs = ((result, old.get(result.id), result.failure) for result in after.results)
    return [result for result, was, now in pairs if was and now and _parts(now) - _parts(was) and not _later(was, now)]


def keeps_old_failures(before: Failure, after: Failure) -> bool:
    """Say whether every failure that a test had before is still there, so that any other one is an addition."""
    return not _parts(before) - _parts(after)


def _parts(failure: Failure) -> Counter[str]:
    if failure.kind in (FailureKind.TIMEOUT, FailureKind.CRASH):  # their messages hold limits and exit codes
        return Counter([failure.kind])
    return Counter(_LINE_NUMBER.sub("", message) for message in (failure.message, *failure.further))


def _later(before: Failure, after: Failure) -> bool:
    if after.further or not (before.line and after.line):
        return False
    return before.file == after.file and after.line > before.line


def lost_passes(before: TestReport, after: TestReport) -> list[TestResult]:
    """Return the tests that passed in `before` and that `after` skipped or did not run. A failed test did run."""
    ran = [result for result in after.results if result.outcome is not Outcome.SKIPPED]
    known = {result.id for result in before.results}
    present = {result.id for result in ran}
    renamed = [result for result in ran if result.id not in known]
    unloadable = {result.file for result in ran if result.function is None}
    absent = [test for test in before.having(Outcome.PASSED) if test.id not in present and test.file not in unloadable]
    return unpaired(absent, renamed, lambda result: (result.file, result.function))


def _new_among(old: list[TestResult], new: list[TestResult]) -> list[TestResult]:
    old_failures = [result for result in old if result.outcome is Outcome.FAILED]
    failures = [result for result in new if result.outcome is Outcome.FAILED]
    old_ids, new_ids = ({result.id for result in results} for results in (old, new))
    keys: list[Callable[[TestResult], Hashable]] = [lambda result: result.id]
    if old_ids != new_ids:
        keys = [
            lambda result: (result.id, _message(result)),
            _message,  # an inserted row renumbers those after it
            lambda result: result.id,
            lambda result: result.id if result.id in old_ids and result.id in new_ids else None,
        ]
    for key in keys:
        old_failures, failures = unpaired(old_failures, failures, key), unpaired(failures, old_failures, key)
    return failures


def unpaired(items: Iterable[T], others: Iterable[T], key: Callable[[T], Hashable]) -> list[T]:
    """Return the items that are left when each is paired off with at most one of `others` that has the same key."""
    partners = Counter(map(key, others))
    left = []
    for item in items:
        partners[key(item)] -= 1
        if partners[key(item)] < 0:
            left.append(item)
    return left


def _message(result: TestResult) -> str | None:
    return result.failure.message if result.failure else None
