"""Recognise tests that fail because the machine lacks something or the sandbox denies it, and not for the change."""

import re
from collections.abc import Iterable
from dataclasses import replace

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import FailureKind, Outcome, TestRef, TestResult, TestRun
from autofix.lab import grant_hints
from autofix.proof.base_suite import altered_on_base, base_run, gist, touched_on_base
from autofix.proof.case import Case, Judgement
from autofix.proof.compare import by_function, keeps_old_failures

# No package and no other cell of the matrix brings these.
LACKING_ON_THE_MACHINE = re.compile(r"unsupported locale|\$DISPLAY|lacks the submodule")
_LACKING = re.compile(
    r"No module named|Cannot find (module|package) '[^./]|fixture '\w+' not found|[Mm]issing optional dependency"
    r"|command not found|executable file not found|Executable doesn't exist|spawn(Sync)? \S+ ENOENT"
    r"|No such file or directory: '[\w-]+'|cannot open shared object|Read-only file system"
    rf"|No time zone found|Connection refused|ECONNREFUSED|{LACKING_ON_THE_MACHINE.pattern}"
)
_DATABASE_PORT = r"\b(5432|3306|6379|27017)\b"
_NO_DATABASE = re.compile(rf"{_DATABASE_PORT}.{{0,40}}Connection refused|ECONNREFUSED \S*{_DATABASE_PORT}")
_MANY = 3


def lacking_environment(case: Case, failures: Iterable[TestResult]) -> list[TestResult]:
    """Return those of the failures that say nothing about the fix. An agent's own tests must run here, so none do."""
    if case.must_have_test or case.unrepaired:
        return []
    suspects = [test for test in failures if _sounds_lacking(case, test) or _fails_as_its_whole_file(case, test)]
    if not suspects:
        return []
    without_fix, with_fix = (
        {test.id: test.failure for test in case.lab.test(tree, by_function(suspects), repeat=1).results}
        for tree in (case.tests_only, case.tree)
    )
    pairs = ((test, without_fix.get(test.id), with_fix.get(test.id)) for test in suspects)
    return [test for test, before, after in pairs if before and after and keeps_old_failures(after, before)]


def no_version_would_mend(test: TestResult) -> bool:
    """Tell whether a test fails for want of the network, or of something else that no package brings."""
    return is_out_of_reach(gist(test)) or bool(LACKING_ON_THE_MACHINE.search(gist(test)))


def is_out_of_reach(message: str) -> bool:
    """Tell whether a failure is about a host or a database server that cannot be reached."""
    return bool(grant_hints.OFFLINE.search(message) or _NO_DATABASE.search(message))


def remedy_for(case: Case, test: TestResult) -> str:
    """Say how to get what a test lacks."""
    if remedy := grant_hints.for_submodule(case.lab, gist(test)):
        return remedy
    if LACKING_ON_THE_MACHINE.search(gist(test)):
        return "This machine lacks it. Install it as the project's CI does, and run this again."
    return "Add what is missing with --with."


def _sounds_lacking(case: Case, test: TestResult) -> bool:
    if not test.failure or test.failure.kind is FailureKind.MISSING_NAME:
        return False
    lab, message = case.lab, test.failure.message
    if _LACKING.search(message) or grant_hints.for_submodule(lab, message):
        return True
    return bool(grant_hints.of_tests(lab, [test]).hint(lab))


def _fails_as_its_whole_file(case: Case, test: TestResult) -> bool:
    """Tell whether the old tests of its file all fail in the same words, on the base and with the fix."""
    if not (test.failure and test.function and test.file in {ref.file for ref in case.changed_test_files}):
        return False
    if any(it.file == test.file for it in altered_on_base(case).having(Outcome.PASSED)):
        return False
    message = test.failure.message

    def all_fail_so(run: TestRun) -> bool:
        ran = [it for it in run.results if it.file == test.file and it.outcome is not Outcome.SKIPPED]
        return len(ran) >= _MANY and all(it.failure and it.failure.message == message for it in ran)

    return all_fail_so(touched_on_base(case)) and all_fail_so(case.lab.test(case.tree, [TestRef(file=test.file)]))


def allowing_for_the_sandbox(case: Case, judgement: Judgement) -> Judgement:
    """Name the grant that the failed tests need. If the base's tests need it too, blame the environment."""
    if judgement.status not in (GateStatus.FAILED, GateStatus.ERROR):
        return judgement
    lab, tests = case.lab, judgement.evidence.tests
    if not (hint := grant_hints.of_tests(lab, tests).hint(lab)):
        return judgement
    base = base_run(lab)
    lacking = grant_hints.of_tests(lab, base.having(Outcome.FAILED))
    passed = {test.id for test in base.having(Outcome.PASSED)}
    if all(test.id not in passed and grant_hints.of_tests(lab, [test]).shares_a_grant_with(lacking) for test in tests):
        message = (
            f"The change's tests cannot run in the sandbox, and neither can some of the base's. {gist(tests[0])}{hint}"
        )
        return replace(judgement, status=GateStatus.ERROR, reason_code="grant_needed", message=message)
    return replace(judgement, message=judgement.message + hint)
