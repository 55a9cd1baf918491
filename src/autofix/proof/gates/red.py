"""Check that with only the change's tests applied to the base, a test fails twice. How it fails does not matter."""

from autofix.contracts.gates import GateStatus
from autofix.contracts.reports import BugReport
from autofix.contracts.roles import Role
from autofix.contracts.runs import FailureKind, Outcome, TestResult
from autofix.ecosystems.platforms import untried_platform
from autofix.host.text import counted, some
from autofix.proof.base_suite import base_run, gist
from autofix.proof.case import Case, Judgement, evidence
from autofix.proof.compare import by_function
from autofix.proof.environment_failures import lacking_environment, remedy_for
from autofix.proof.nothing_red import outcomes_of_changed_tests, runtime_of
from autofix.proof.other_setups import mends_the_usual_setup
from autofix.proof.reproduction import Reproduction, reproduce


def judge(case: Case) -> Judgement:
    if case.untestable:
        return Judgement(GateStatus.REVIEW, "untestable", f"Please review: no test shows this bug: {case.untestable}")
    found = reproduce(case)
    status, reason_code, message = _with_tests(case, found) if found.tests else _without_tests(case, found)
    are_acceptance_tests = case.is_feature and case.unrepaired
    if status is GateStatus.PASSED and are_acceptance_tests and (fault := _acceptance_fault(case, found)):
        return Judgement(GateStatus.FAILED, *fault, tree=case.tests_only)
    tests = found.tests or found.flaky or found.invalid or found.cannot_run
    shown = evidence(tests=tests, runs=(run.execution for run in found.runs))
    return Judgement(status, reason_code, message, shown, case.tests_only)


def _with_tests(case: Case, found: Reproduction) -> tuple[GateStatus, str | None, str]:
    names = some(test.id for test in found.tests)
    if found.by_missing_name:
        message = (
            "Please review: the test fails on the base only because it uses something that the change adds: "
            f"{gist(found.tests[0])}. Check that it shows the reported bug."
        )
        return GateStatus.REVIEW, "missing_name", message
    if gone := [ref.function or ref.file for ref in case.proven_before if ref.function and ref not in found.refs]:
        message = f"Please review: {some(gone)} no longer fails on the base. Check that {names} shows the same bug."
        return GateStatus.REVIEW, "regression_test_replaced", message
    return GateStatus.PASSED, None, f"{counted(len(found.tests), 'test')} failed twice without the fix: {names}"


def _acceptance_fault(case: Case, found: Reproduction) -> tuple[str, str] | None:
    """Check a feature's acceptance tests: each new one must fail on the base."""
    paths, old = {change.path for change in case.changes}, {test.ref for test in base_run(case.lab).results}
    own = by_function(test for test in found.runs[0].results if test.file in paths and test.ref not in old)
    # A function with parameters may have some rows that pass already.
    if passing := [rows[0].id for rows in own.values() if all(row.outcome is Outcome.PASSED for row in rows)]:
        message = f"{some(passing, 10)} passes without the feature. Make it assert the new behaviour, or remove it."
        return "passes_on_base", message
    return None


def _without_tests(case: Case, found: Reproduction) -> tuple[GateStatus, str | None, str]:
    if found.flaky:
        message = (
            f"{some(test.id for test in found.flaky)} failed once, and not again when run alone. "
            "It must not depend on chance, time or other tests."
        )
        return GateStatus.FAILED, "not_repeatable", message
    if found.invalid:
        message = f"The test cannot start, whatever the fix. {gist(found.invalid[0])}"
        return GateStatus.FAILED, "not_a_reproduction", message
    if found.cannot_run:
        message = (
            f"The changed tests cannot run here: they fail alike with and without the fix. {gist(found.cannot_run[0])}"
            f"{runtime_of(case)}\n{remedy_for(case, found.cannot_run[0])}"
        )
        return GateStatus.ERROR, "tests_cannot_run", message
    if problem := next((run.problem for run in found.runs if run.problem), None):
        return GateStatus.FAILED, "not_a_reproduction", f"The new tests did not run to the end: {problem}"
    if cause := _why_they_cannot_run(case, found):
        return GateStatus.ERROR, "tests_cannot_run", cause
    if case.device_tests and case.lab.settings.no_device:
        message = f"Please review: {some(case.device_tests)} needs a device. Run it on one, with and without the fix."
        return GateStatus.REVIEW, "no_device", message
    if _has_tests(case, found):
        return _nothing_is_red(case, found)
    if case.must_have_test:
        return GateStatus.FAILED, "no_test", "No test was added or changed. Add one that the project's runner collects."
    return GateStatus.REVIEW, "no_test", "Please review: the change has no test, so nothing shows the bug or its fix."


def _nothing_is_red(case: Case, found: Reproduction) -> tuple[GateStatus, str | None, str]:
    """Say what became of the tests. One that never ran counts only against an agent that was asked for it."""
    outcomes = outcomes_of_changed_tests(case, found.runs)
    facts = f"{outcomes}{runtime_of(case)}"
    passed_before = {test.id for test in base_run(case.lab).having(Outcome.PASSED)}
    if not case.must_have_test:
        newly_skipped = any(test.id not in passed_before for test in outcomes.skipped)
        if newly_skipped or lacking_environment(case, outcomes.failing):
            message = (
                f"Not all of the changed tests run here, and no other fails without the fix.{facts}\n"
                "Add what they need with --with, or name a test command that selects them in .autofix.yml."
            )
            return GateStatus.ERROR, "tests_cannot_run", message
        if failures := _red_with_new_dependencies(case):
            message = (
                "Please review: the tests fail without the fix only once the change's dependencies are installed. "
                f"Check that those are wanted. {gist(failures[0])}"
            )
            return GateStatus.REVIEW, "dependency_changed", message
        if mends_the_usual_setup(case):
            message = (
                "Please review: with today's packages, the changed tests run only with the fix. The base's do not run "
                f"there at all, so the suites were compared with {case.lab.variant}, where the bug does not show."
            )
            return GateStatus.REVIEW, "mends_the_setup", message
        title = BugReport(text=case.issue or "").title
        if platform := untried_platform(title, case.lab.pool.environment().versions):
            message = f"No test fails without the fix here, but the report is about {platform}.{facts}\nRun this there."
            return GateStatus.ERROR, "other_platform", message
        if outcomes.not_collected:
            message = f"Please review: a changed test file is not collected, and no other fails without the fix.{facts}"
            return GateStatus.REVIEW, "not_collected", message
    message = f"No test fails without the fix. The change needs one that fails on the base because of the bug.{facts}"
    return GateStatus.FAILED, "not_red", message


def _red_with_new_dependencies(case: Case) -> list[TestResult]:
    """Return the changed tests that pass with the fix, and fail if only the change's manifests are applied."""
    lab, files = case.lab, case.changed_test_files
    if not (files and case.changes_dependencies):
        return []
    manifests = {path for tree in (lab.base, lab.tree(case.tree)) for path in lab.project.environment_inputs(tree)}
    tree = lab.store.overlay(case.tests_only, {it.path: it.after for it in case.changes if it.path in manifests})
    passing = {test.id for test in lab.test(case.tree, files).having(Outcome.PASSED)}
    return [test for test in lab.test(tree, files).having(Outcome.FAILED) if test.id in passing]


def _why_they_cannot_run(case: Case, found: Reproduction) -> str | None:
    """Return why a changed test file cannot run here, if it cannot run on the base either."""
    changed = {change.path for change in case.changed(Role.TEST) if change.before and change.after}
    old = [result for result in base_run(case.lab).results if result.file in changed]
    kinds = (FailureKind.LOAD, FailureKind.FIXTURE)
    broken = [result for result in old if result.failure and result.failure.kind in kinds]
    for file in sorted(changed):
        results = [result for run in found.runs for result in run.results if result.file == file]
        if results and all(result.outcome is not Outcome.PASSED for result in results):
            if first := next((result for result in broken if result.file == file), None):
                remedy = remedy_for(case, first)
                return f"The changed tests cannot run here, on the base either. {gist(first)}\n{remedy}"
            if all(result.outcome is Outcome.SKIPPED for result in old if result.file == file) and old:
                facts = f"{outcomes_of_changed_tests(case, found.runs)}{runtime_of(case)}"
                return f"Every test of {file} is skipped here, on the base too.{facts}\nAdd what it needs with --with."
    return None


def _has_tests(case: Case, found: Reproduction) -> bool:
    known = {(result.file, result.function) for result in base_run(case.lab).results}
    appeared = any((result.file, result.function) not in known for run in found.runs for result in run.results)
    return appeared or bool(case.changed_test_files)
