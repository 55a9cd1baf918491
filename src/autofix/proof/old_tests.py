"""Tell an old test that a change edits or drops from one that it only keeps from running."""

import re
from collections.abc import Iterable
from functools import cache

from autofix.contracts.runs import Outcome, TestReport, TestResult
from autofix.languages.assertions import find_tests
from autofix.languages.syntax import ParsedFile
from autofix.proof.case import Case


def with_unchanged_code(case: Case, tests: Iterable[TestResult]) -> list[TestResult]:
    """Return the tests whose own code is the same in the base and in the change."""
    trees = (case.lab.base, case.lab.tree(case.tree))

    @cache
    def versions(path: str) -> list[ParsedFile]:
        return [ParsedFile(path, tree.text(path)) for tree in trees]

    @cache
    def is_unchanged(path: str, function: str) -> bool:
        if not ParsedFile.can_parse(path):
            return False
        old, new = ([node.text() for node in find_tests(source, function)] for source in versions(path))
        return bool(old) and old == new

    return [it for it in tests if it.function and is_unchanged(it.file, it.function)]


def silenced(case: Case, tests: Iterable[TestResult], own: TestReport) -> list[TestResult]:
    """Return the tests whose code is unchanged and of which the change's own suite ran no row."""
    ran = {(it.file, _own_name(it)) for it in own.results if it.outcome is not Outcome.SKIPPED}
    unloadable = {it.file for it in own.results if it.function is None and it.outcome is Outcome.FAILED}
    idle = (it for it in tests if (it.file, _own_name(it)) not in ran and it.file not in unloadable)
    return with_unchanged_code(case, idle)


def _own_name(test: TestResult) -> str:
    """Return the test's name without its class or group, which a change may rename."""
    return re.split(r"::| > ", test.function or "")[-1]
