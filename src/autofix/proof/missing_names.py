"""Recognise a test that fails without the fix only because it names something that the fix adds."""

import re
from pathlib import PurePosixPath

from autofix.contracts.roles import Role
from autofix.contracts.runs import Failure, FailureKind, TestResult
from autofix.proof.case import Case
from autofix.proof.parsed_change import ParsedChange


def lacks_what_is_added(case: Case, test: TestResult) -> bool:
    failure = test.failure
    if not failure or failure.kind in (FailureKind.ASSERTION, FailureKind.TIMEOUT, FailureKind.CRASH):
        return False
    if case.unrepaired:
        return failure.kind is FailureKind.MISSING_NAME
    words = re.findall(r"\w+", PurePosixPath(failure.missing_name or "").name)
    if failure.kind is FailureKind.MISSING_NAME:
        changes = case.changed(Role.SOURCE)
        added = (text for change in changes for text in (change.path, *case.added_lines(change).values()))
        return any(not words or re.search(rf"\b{words[-1]}\b", text) for text in added)
    if failure.kind is not FailureKind.EXCEPTION and case.changes_dependencies:
        return True
    return _names_an_addition(case, test, failure)


def _names_an_addition(case: Case, test: TestResult, failure: Failure) -> bool:
    """Say whether both the test and its error name a file or a definition that only the fix has."""
    tree = case.lab.tree(case.tree)
    code = " ".join(tree.text(path) for path in {test.file, failure.file} if path and path in tree)
    named = set(re.findall(r"\w+", code)) & set(re.findall(r"\w+", failure.message))
    parsed = ParsedChange(case, [])
    if re.search(r"(?i)cannot find|no module|no such file|failed to (resolve|load)", failure.message):
        for path in (PurePosixPath(change.path) for change in parsed.changes if not change.before):
            stem = path.parent.name if path.stem in ("__init__", "index") else path.stem
            if set(re.findall(r"\w+", stem)) <= named:
                return True
    return any(not case.lab.store.mentioning(case.lab.base.id, [name]) for name in named & set(parsed.added_names))
