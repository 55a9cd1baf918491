"""Nothing else broke: neither in the change's own suite, nor in the base's tests run on the new code."""

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import Finding, Outcome, TestResult, TestRun
from autofix.ecosystems.base import Role
from autofix.host import stop
from autofix.host.text import counted, some
from autofix.proof.case import Case, Judgement, evidence
from autofix.proof.compare import lost_passes, new_failures
from autofix.proof.gates.baseline import base_run, gist
from autofix.proof.old_tests import silenced
from autofix.proof.reruns import sort_failures


def judge(case: Case) -> Judgement:
    own, old, baseline = stop.in_parallel(
        lambda: _whole_suite(case, case.tree),
        lambda: _whole_suite(case, case.with_old_tests),
        lambda: base_run(case.lab),
    )
    runs = [own.execution, old.execution]
    in_own = sort_failures(case.lab, case.tree, _blamable(baseline, own))
    runs += [run.execution for run in in_own.runs]
    if in_own.real:
        message = f"{counted(len(in_own.real), 'test')} newly failed with the change. {gist(in_own.real[0])}"
        return Judgement(GateStatus.FAILED, "new_failure", message, evidence(tests=in_own.real, runs=runs))
    if own.problem:
        message = f"The suite ran to the end on the base, but not with the change: {own.problem}"
        return Judgement(GateStatus.FAILED, "incomplete_run", message, evidence(runs=runs))

    in_old = sort_failures(case.lab, case.with_old_tests, _blamable(baseline, old))
    runs += [run.execution for run in in_old.runs]
    stopped = _stopped_running(case, baseline, old)
    dropped = lost_passes(baseline, own)
    notes = [Finding(code="flaky", message=gist(test)) for test in (*in_own.flaky, *in_old.flaky)]
    notes += [Finding(code="renamed_or_dropped", message=test.id) for test in dropped]
    findings = [Finding(code="no_longer_runs", message=test.id, file=test.file) for test in stopped]
    shown = evidence(tests=in_old.real, findings=findings, notes=notes, runs=runs)
    if objection := _old_tests_objection(case, own, old, in_old.real, stopped):
        return Judgement(*objection, shown)
    message = f"{counted(len(own.having(Outcome.PASSED)), 'test')} passed and none newly failed"
    return Judgement(
        GateStatus.PASSED, None, message + (f"; {len(dropped):,} renamed or dropped" if dropped else ""), shown
    )


def _whole_suite(case: Case, tree: str) -> TestRun:
    run = case.lab.test(tree)
    return case.lab.test(tree, repeat=1) if run.problem and not run.having(Outcome.FAILED) else run


def _blamable(baseline: TestRun, run: TestRun) -> list[TestResult]:
    """Nothing is known of the tests in a file that the base could not load."""
    unknown = {result.file for result in baseline.having(Outcome.FAILED) if result.function is None}
    return [failure for failure in new_failures(baseline, run) if failure.file not in unknown]


def _stopped_running(case: Case, baseline: TestRun, old: TestRun) -> list[TestResult]:
    """Old tests that the new code skips or hides. One that skips itself by chance is not among them."""
    lost = [] if old.problem else lost_passes(baseline, old)
    if not lost:
        return []
    refs = {test.ref for test in lost}
    here, on_base = (case.lab.test(tree, refs, repeat=1) for tree in (case.with_old_tests, case.lab.base.id))
    still = {test.ref for test in lost_passes(baseline, here)} - {test.ref for test in lost_passes(baseline, on_base)}
    return [test for test in lost if test.ref in still or not on_base.results]


def _old_tests_objection(
    case: Case, own: TestRun, old: TestRun, failing: list[TestResult], stopped: list[TestResult]
) -> tuple[GateStatus, str, str] | None:
    edited = {change.path for change in case.changes}
    # A corrected expectation may also live in a snapshot, a helper or a fixture.
    helpers_edited = any(change.before for change in case.changed(Role.SUPPORT, Role.HARNESS))
    untouched = [test for test in failing if test.file not in edited and not helpers_edited]
    if hidden := untouched or silenced(case, failing, own):
        message = f"An old test fails on the new code, and the change's own test files hide that. {gist(hidden[0])}"
        return GateStatus.FAILED, "old_test_fails", message
    # Fewer rows of a function that still runs may come from a table in the code, which a fix may well shorten.
    running = {(result.file, result.function) for result in old.results if result.outcome is not Outcome.SKIPPED}
    if gone := [test for test in stopped if test.file not in edited and (test.file, test.function) not in running]:
        message = f"{some(test.id for test in gone)} passed on the base and no longer runs. It must run and pass."
        return GateStatus.FAILED, "old_test_stopped", message
    if failing:
        message = (
            f"The change edits or drops {some(test.id for test in failing)}, whose old form fails on the new code. "
            "Check that the old test was wrong."
        )
        return GateStatus.REVIEW, "old_test_changed", message
    if stopped or old.problem:
        cause = old.problem or f"{some(test.id for test in stopped)} no longer runs"
        return GateStatus.REVIEW, "old_test_changed", f"Check the base's own tests on the new code: {cause}"
    return None
