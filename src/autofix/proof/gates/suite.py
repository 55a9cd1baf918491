"""Check that nothing else broke, in the change's own suite or in the base's tests run on the new code."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial

from autofix.contracts.gates import GateStatus
from autofix.contracts.roles import Role
from autofix.contracts.runs import Finding, Outcome, TestRef, TestReport, TestResult, TestRun
from autofix.host import stop
from autofix.host.text import counted, some
from autofix.lab.project_set import packages_not_run
from autofix.proof.base_questions import ask_base
from autofix.proof.base_suite import gist
from autofix.proof.case import Case, Judgement, evidence
from autofix.proof.chance import mark_flaky
from autofix.proof.compare import changed_failures, keeps_old_failures, lost_passes, new_failures
from autofix.proof.environment_failures import lacking_environment
from autofix.proof.failure_sorting import SortedFailures, confirm_changed_failures, sort_new_failures
from autofix.proof.old_tests import silenced, with_unchanged_code
from autofix.proof.reproduction import reproduce
from autofix.proof.suite_runs import own_and_old_suite

Objection = tuple[GateStatus, str, str]


def judge(case: Case) -> Judgement:
    stop.in_parallel(lambda: own_and_old_suite(case), lambda: ask_base(case))
    (own, old), baseline = own_and_old_suite(case), ask_base(case)
    runs = [own.execution, old.execution]
    new = _blamable(baseline, own)
    edited = {change.path for change in case.changes}
    lacking = lacking_environment(case, (test for test in new if test.file in edited))
    in_own = sort_new_failures(case.lab, baseline, case.tree, [test for test in new if test not in lacking])
    runs += [run.execution for run in in_own.runs]
    if in_own.real:
        first = in_own.real[0]
        counts = in_own.counts[first.ref]
        is_steady = (counts.suspect, counts.other) == (counts.runs, 0)
        how_often = "" if is_steady else f"\nIt is flaky: {in_own.rates(first)}."
        message = f"{counted(len(in_own.real), 'test')} newly failed with the change. {gist(first)}{how_often}"
        return Judgement(GateStatus.FAILED, "new_failure", message, evidence(tests=in_own.real, runs=runs))
    if own.problem:
        message = f"The suite ran to the end on the base, but not with the change: {own.problem}"
        return Judgement(GateStatus.FAILED, "incomplete_run", message, evidence(runs=runs))

    failing = own.having(Outcome.FAILED)
    passing = {test.id for test in own.having(Outcome.PASSED)}
    # A test that was marked as an expected failure fails in its old form just because the bug is gone.
    unmarked = passing & {test.id for test in baseline.having(Outcome.SKIPPED)}
    old_failures = [test for test in _blamable(baseline, old) if test.id not in unmarked]
    in_old = sort_new_failures(case.lab, baseline, case.with_old_tests, old_failures, _corrected(case, old_failures))
    differing = [test for test in changed_failures(baseline, old) if test.id not in passing]
    changed = confirm_changed_failures(case.lab, baseline, case.with_old_tests, differing)
    runs += [run.execution for run in (*in_old.runs, *changed.runs)]
    stopped = _stopped_running(case, baseline, old)
    dropped = lost_passes(baseline, own)
    flaky = {test.id: f"{gist(test)} ({found.rates(test)})" for found in (in_old, in_own) for test in found.flaky}
    once = {test.id: f"{gist(test)} ({found.rates(test)})" for found in (in_old, in_own) for test in found.once}
    notes = [Finding(code="flaky", message=message) for message in (flaky | once).values()]
    notes += [Finding(code="renamed_or_dropped", message=test.id) for test in dropped]
    shown = evidence(
        tests=(*in_old.real, *changed.real, *in_own.undecided, *in_old.undecided),
        findings=(Finding(code="no_longer_runs", message=test.id, file=test.file) for test in stopped),
        notes=notes,
        not_checked=_name_excused_tests(baseline, failing, flaky, once, lacking),
        runs=runs,
    )
    objections = [
        _old_tests_objection(case, own, old, in_old.real, stopped),
        _changed_failure_objection(case, baseline, changed),
        _chance_objection(case, failing, in_own, in_old),
    ]
    if found := sorted(filter(None, objections), key=lambda objection: objection[0] is not GateStatus.FAILED):
        return Judgement(*found[0], shown)
    message = f"{counted(len(passing), 'test')} passed and none newly failed"
    excused = sum(test.id not in once for test in failing)
    message += f"; {excused:,} excused for failing on the base too" if excused else ""
    message += f"; {len(once):,} failed once and passed every rerun" if once else ""
    message += f"; {len(dropped):,} renamed or dropped" if dropped else ""
    return Judgement(GateStatus.PASSED, None, message, shown)


def _corrected(case: Case, failures: list[TestResult]) -> set[TestRef]:
    """Return the old tests whose code the change edits or drops. If they do fail, that only asks for review."""
    paths = {change.path for change in case.changes}
    edited = [test for test in failures if test.file in paths]
    return {test.ref for test in edited} - {test.ref for test in with_unchanged_code(case, edited)}


def _name_excused_tests(
    baseline: TestReport,
    failing: list[TestResult],
    flaky: Collection[str],
    once: Collection[str],
    lacking: list[TestResult],
) -> Iterator[str]:
    """Name every test that fails and is not held against the change."""
    not_run = packages_not_run(TestReport(results=tuple(failing)))
    yield from not_run.values()
    failing = [test for test in failing if test.id not in not_run]
    new = {test.id for test in new_failures(baseline, TestReport(results=tuple(failing)))}
    unloaded = _unloaded_files(baseline)
    reasons = {
        "fail on the base too": [test.id for test in failing if test.id not in new],
        "fail, in a file that the base cannot load": [t.id for t in failing if t.id in new and t.file in unloaded],
        "fail now and then on the base too": list(flaky),
        "fail with and without the fix for want of something in the environment": [test.id for test in lacking],
    }
    for reason, ids in reasons.items():
        if ids:
            yield f"Tests that guard nothing here, because they {reason}: {', '.join(ids)}."
    if once:
        yield f"Whether the change makes these tests fail rarely. They failed once, and in no rerun: {', '.join(once)}."


def _changed_failure_objection(case: Case, baseline: TestReport, changed: SortedFailures) -> Objection | None:
    """Object to a test that already failed and now fails differently. An old failure excuses only itself."""
    before = {test.id: test.failure for test in baseline.results if test.failure}
    on_base = (run for run in changed.runs if run.execution.tree == case.lab.base.id)
    passes_on_base = {test.id for run in on_base for test in run.having(Outcome.PASSED)}
    for test in changed.real:
        if test.id in passes_on_base:
            return GateStatus.FAILED, "new_failure", f"A test newly failed with the change. {gist(test)}"
        if test.failure and keeps_old_failures(old := before[test.id], test.failure):
            parts = [test.failure.message, *test.failure.further]
            added = next((part for part in parts if part not in (old.message, *old.further)), parts[-1])
            message = f"{test.id} already fails on the base, but the change breaks more of it: {added}"
            return GateStatus.FAILED, "new_failure", message
    for test in changed.real:
        message = (
            f"Please review: a test that already fails on the base fails in another way with the change. {gist(test)}\n"
            f"On the base: {before[test.id].message}"
        )
        return GateStatus.REVIEW, "old_failure_changed", message
    return None


def _chance_objection(case: Case, failing: list[TestResult], *reruns: SortedFailures) -> Objection | None:
    regression_tests = {test.id for test in reproduce(case).tests} if failing else set()
    if flaky := [test for test in failing if test.id in regression_tests]:
        mark_flaky(case.lab, [test.ref for test in flaky])
        message = f"Please review: the regression test fails when the whole suite runs with the fix. {gist(flaky[0])}"
        return GateStatus.REVIEW, "flaky_test", message
    for found in reruns:
        for test in found.undecided:
            message = (
                f"Please review: a test failed with the change and never on the base, too seldom to tell whether the "
                f"change made it flaky ({found.rates(test)}). {gist(test)}"
            )
            return GateStatus.REVIEW, "flaky_test", message
    return None


def _blamable(baseline: TestReport, run: TestRun) -> list[TestResult]:
    """Return the new failures, except in files that the base could not load, whose old results are unknown."""
    unknown = _unloaded_files(baseline)
    return [failure for failure in new_failures(baseline, run) if failure.file not in unknown]


def _unloaded_files(run: TestReport) -> set[str]:
    return {result.file for result in run.having(Outcome.FAILED) if result.function is None}


def _stopped_running(case: Case, baseline: TestReport, old: TestRun) -> list[TestResult]:
    """Return the old tests that the new code skips or hides, without those that skip themselves by chance."""
    lost = [] if old.problem else lost_passes(baseline, old)
    if not lost:
        return []
    files = {TestRef(file=test.file) for test in lost}  # whole, since a name that holds a time selects nothing
    trees = (case.with_old_tests, case.lab.base.id)
    here, on_base = stop.in_parallel(*(partial(case.lab.test, tree, files, repeat=1) for tree in trees))
    still = {test.ref for test in lost_passes(baseline, here)} - {test.ref for test in lost_passes(baseline, on_base)}
    now, then = (Counter(it.file for it in run.results if it.outcome is not Outcome.SKIPPED) for run in (here, on_base))
    return [test for test in lost if test.ref in still or now[test.file] < then[test.file] or not on_base.results]


def _old_tests_objection(
    case: Case, own: TestRun, old: TestRun, failing: list[TestResult], stopped: list[TestResult]
) -> Objection | None:
    edited = {change.path for change in case.changes}
    if own.not_checked and any(change.before for change in case.changed(Role.TEST)):
        # A result that the project's own command ties to no test file may come from an edited one.
        edited |= {it.file for it in (*failing, *stopped) if case.lab.project.role(it.file) is not Role.TEST}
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
            f"Please review: the change edits or drops {some(test.id for test in failing)}, whose old form fails on "
            "the new code. Check that the old test was wrong."
        )
        return GateStatus.REVIEW, "old_test_changed", message
    if stopped or old.problem:
        cause = old.problem or f"{some(test.id for test in stopped)} no longer runs"
        return GateStatus.REVIEW, "old_test_changed", f"Please review: not all old tests ran on the new code: {cause}"
    return None
