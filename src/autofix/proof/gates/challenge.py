"""Check that the fix also passes tests that a second agent wrote from the report alone."""

from autofix.contracts.gates import GateStatus
from autofix.contracts.roles import Role
from autofix.contracts.runs import Failure, Finding, Outcome, TestResult, TestRun
from autofix.host.text import counted
from autofix.proof.base_suite import NEVER_STARTED, base_run, gist
from autofix.proof.case import Case, Judgement, evidence

_SLIPS = ("NameError", "ReferenceError", "TypeError", "AttributeError")


def judge(case: Case) -> Judgement:
    if case.blind_tests is None:
        return Judgement(GateStatus.SKIPPED, "not_asked", "No second agent was asked for tests")
    lab, blind = case.lab, Case(case.lab, case.blind_tests)
    if not (files := blind.files_with_changed_tests):
        return Judgement(GateStatus.SKIPPED, "no_blind_tests", "The second agent wrote no test")
    tree = blind.tests_onto(case.tree)
    runs = [lab.test(tree, files)]
    results = _own(case, runs[0])
    failing = [result for result in results if result.failure and not _is_own_mistake(case, result.failure)]
    if failing:
        runs.append(lab.test(tree, {result.ref for result in failing}, repeat=1))
        again = {result.ref for result in runs[-1].having(Outcome.FAILED)}
        failing = [result for result in failing if result.ref in again]
    passes = [result for result in results if result.outcome is Outcome.PASSED]
    invalid = [result for result in results if result.outcome is Outcome.FAILED and result not in failing]
    notes = [Finding(code="unusable_test", message=gist(result)) for result in invalid]
    shown = evidence(tests=failing or passes, notes=notes, runs=(run.execution for run in runs))
    if failing:
        message = (
            f"Please review: {counted(len(failing), 'test')} by an agent that never saw the fix failed. "
            f"{gist(failing[0])}\nCheck whether the fix is incomplete or the test is wrong."
        )
        return Judgement(GateStatus.REVIEW, "challenge_failed", message, shown)
    if not passes:
        return Judgement(GateStatus.SKIPPED, "no_blind_tests", "None of the second agent's tests could run", shown)
    message = f"{counted(len(passes), 'test')} written from the report alone passed"
    return Judgement(GateStatus.PASSED, None, message, shown)


def _is_own_mistake(case: Case, failure: Failure) -> bool:
    """Say whether the failure is the challenger's own mistake, such as a name that it guessed."""
    is_in_the_fix = any(change.path in failure.detail for change in case.changed(Role.SOURCE))
    return failure.kind in NEVER_STARTED or (failure.message.startswith(_SLIPS) and not is_in_the_fix)


def _own(case: Case, run: TestRun) -> list[TestResult]:
    """Return the results of the second agent's tests. `suite` judges the base's tests in the same files."""
    old = {result.id for result in base_run(case.lab).results}
    return [result for result in run.results if result.id not in old]
