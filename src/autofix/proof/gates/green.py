"""Check that each regression test is reported by name as passed with the fix, twice, in fresh processes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import Finding, Outcome, TestRef, TestResult, TestRun
from autofix.host import stop
from autofix.host.text import counted, some
from autofix.languages.assertions import find_tests
from autofix.languages.syntax import ParsedFile
from autofix.proof.base_suite import gist, new_since_base, touched_on_base
from autofix.proof.case import Case, Judgement, evidence
from autofix.proof.chance import FailureCounts, mark_flaky, repeat_runs, sounds_intermittent, was_flaky
from autofix.proof.compare import by_function
from autofix.proof.environment_failures import lacking_environment
from autofix.proof.reproduction import Reproduction, reproduce


def judge(case: Case) -> Judgement:
    found = reproduce(case)
    if not found.tests:
        return Judgement(GateStatus.SKIPPED, "no_test", "There is no regression test to run")
    hung = found.without_fix.hung_with_fix
    if hung and any(it.ref in found.refs for it in hung.timed_out) and (refusal := objection(case, found, [hung])):
        remedy = "If it is only slow, set `limits.test_seconds` above its default."
        return replace(refusal, message=f"{refusal.message}\n{remedy}")
    runs = _run_twice(case, found)
    if needy := _files_whose_tests_need_each_other(case, found, runs[0]):
        for file in needy:
            case.lab.run_whole(file)
        return judge(case)
    if by_file := _with_files_for_vanished_names(case, found, runs[0]):
        found, runs = by_file, _run_twice(case, by_file)
    first, second = objection(case, found, runs[:1]), objection(case, found, runs)
    if bool(first) != bool(second):
        mark_flaky(case.lab, found.refs)
    if first and (doubt := _passes_only_beside_others(case, found, first)):
        return doubt
    if refusal := first or second or _frozen_objection(case, found):
        return refusal
    ids = {test.id for test in found.tests}
    passes = [result for result in runs[-1].having(Outcome.PASSED) if result.id in ids] or runs[-1].results
    if was_flaky(case.lab, found.refs) or (sounds_intermittent(case.issue) and not case.device_tests):
        return _measure_rates(case, found, passes)
    message = f"{counted(len(passes), 'test')} passed twice with the fix"
    return Judgement(GateStatus.PASSED, None, message, evidence(tests=passes, runs=(run.execution for run in runs)))


def _run_twice(case: Case, found: Reproduction) -> list[TestRun]:
    return stop.in_parallel(*(partial(case.lab.test, case.tree, found.refs, repeat=repeat) for repeat in (1, 2)))


def _files_whose_tests_need_each_other(case: Case, found: Reproduction, run: TestRun) -> set[str]:
    """Return the files in which a regression test fails alone with the fix, just as an old test does on the base."""
    lab, needy = case.lab, set()
    failing = {it.file: it for it in run.having(Outcome.FAILED) if it.function and it.ref in found.refs}
    for file, test in failing.items():
        if file in lab.base and test.ref in lab.selection([test.ref]):
            old = [it.ref for it in touched_on_base(case).having(Outcome.PASSED) if it.file == file][-1:]
            alone = lab.test(lab.base.id, old).having(Outcome.FAILED) if old else []
            if any(it.failure and test.failure and it.failure.message == test.failure.message for it in alone):
                needy.add(file)
    return needy


def _with_files_for_vanished_names(case: Case, found: Reproduction, run: TestRun) -> Reproduction | None:
    """Let the whole file stand for a result that is reported only when it fails, such as a hook or a queue of tests.

    The file must run no fewer tests with the fix than without it, or else the fix may have hidden one.
    """
    reported, tree = {result.ref for result in run.results}, case.lab.tree(case.tree)
    vanished = [
        test
        for test in found.tests
        if test.function and test.ref not in reported and ParsedFile.can_parse(test.file)
        if not find_tests(ParsedFile(test.file, tree.text(test.file)), test.function)
    ]
    if not (files := {TestRef(file=test.file) for test in vanished}):
        return None
    before, after = (
        Counter(result.file for result in each.results if result.outcome is not Outcome.SKIPPED)
        for each in (found.without_fix.test(files), case.lab.test(case.tree, files, repeat=1))
    )
    tests = [it.model_copy(update={"id": it.file, "function": None}) if it in vanished else it for it in found.tests]
    return replace(found, tests=tests) if before <= after else None


def _passes_only_beside_others(case: Case, found: Reproduction, refusal: Judgement) -> Judgement | None:
    """Ask for review of a person's test that needs an earlier test of its file. An agent has to mend such a test."""
    files = {TestRef(file=ref.file) for ref in found.refs}
    if case.gives_feedback or refusal.reason_code != "still_red" or files == set(found.refs):
        return None
    if was_flaky(case.lab, found.refs) or case.device_tests:
        return None
    runs = (case.lab.test(case.tree, files, repeat=repeat) for repeat in (1, 2))
    if any(objection(case, found, [run]) for run in runs):
        return None
    message = (
        "Please review: with the fix, the regression test passes when its whole file runs, and fails alone. "
        f"Check what it needs from the other tests. {gist(refusal.evidence.tests[0])}"
    )
    return replace(refusal, status=GateStatus.REVIEW, reason_code="needs_other_tests", message=message)


def _frozen_objection(case: Case, found: Reproduction) -> Judgement | None:
    """If the repair has edited the frozen tests' files, check that this changed nothing for those tests."""
    if not case.frozen or (tree := Case(case.lab, case.frozen).tests_onto(case.tree)) == case.tree:
        return None
    as_frozen = replace(case, tree=tree)
    then = reproduce(as_frozen)
    if not then.by_missing_name and (lost := [test.id for test in then.tests if test.ref not in found.refs]):
        message = f"{some(lost)} showed the bug, and no longer does with your edits to its file. Take those back."
        return Judgement(GateStatus.FAILED, "frozen_test_changed", message)
    return objection(as_frozen, then, [case.lab.test(tree, then.refs, repeat=1)]) if then.tests else None


def _measure_rates(case: Case, found: Reproduction, passes: Sequence[TestResult]) -> Judgement:
    """For a bug that comes and goes, run the tests with and without the fix until luck cannot explain the passes."""
    counts, runs = FailureCounts(), []
    for without_fix, with_fix in repeat_runs(
        partial(found.without_fix.test, found.refs), lambda repeat: case.lab.test(case.tree, found.refs, repeat=repeat)
    ):
        runs.append(with_fix)
        if refusal := objection(case, found, runs):
            mark_flaky(case.lab, found.refs)
            return refusal
        counts.add(objection(case, found, [without_fix]) is not None, False)
        if counts.suspect_fails_more:
            break
    shown = evidence(tests=passes, runs=(run.execution for run in runs))
    rates = f"passed all {counts.runs} runs with the fix, and failed {counts.suspect} of {counts.runs} without it"
    if counts.suspect_fails_more or (counts.suspect == counts.runs and not was_flaky(case.lab, found.refs)):
        return Judgement(GateStatus.PASSED, None, f"{counted(len(passes), 'test')} {rates}", shown)
    message = f"Please review: the regression test is flaky. It {rates}, which could be luck."
    return Judgement(GateStatus.REVIEW, "flaky_test", message, shown)


def objection(case: Case, found: Reproduction, runs: list[TestRun]) -> Judgement | None:
    """Return a failure unless the last of the runs shows every regression test passing."""
    run = runs[-1]
    ids, refs = {test.id for test in found.tests}, set(found.refs)
    whole_files = {ref.file for ref in refs if ref.function is None}
    new = {result.id for result in new_since_base(case, run)}
    new -= {test.id for test in lacking_environment(case, run.having(Outcome.FAILED))}
    failing = [
        result
        for result in run.having(Outcome.FAILED)
        if result.id in ids
        or (result.id in new and (result.ref in refs or result.file in whole_files or result.function is None))
    ]
    missing = [] if failing else list(_not_passed(found, run))
    if failing and not any(result.id in ids or result.function is None for result in failing) and not whole_files:
        reason_code, message = "still_red", f"The fix breaks another row of the regression test. {gist(failing[0])}"
    elif failing:
        when = "still fails" if len(runs) == 1 else "is flaky: it passed and then failed"
        reason_code, message = "still_red", f"The regression test {when} with the fix. {gist(failing[0])}"
    elif run.problem:
        reason_code, message = "incomplete_run", f"The regression tests did not run to the end: {run.problem}"
    elif missing:
        names = some(test.id for test in missing)
        reason_code, message = "not_run", f"{names} was skipped or not run with the fix. It must run and pass."
    else:
        return None
    findings = (Finding(code="not_run", message=test.id, file=test.file) for test in missing)
    shown = evidence(tests=failing, findings=findings, runs=(each.execution for each in runs))
    return Judgement(GateStatus.FAILED, reason_code, message, shown)


def _not_passed(found: Reproduction, run: TestRun) -> Iterator[TestResult]:
    outcomes = {result.id: result.outcome for result in run.results}
    red, green = by_function(found.runs[-1].results), by_function(run.having(Outcome.PASSED))
    red_counts = {ref: len(tests) for ref, tests in by_function(found.tests).items()}
    for test in found.tests:
        if test.function is None:  # the file did not load, so its tests had no names yet
            passed = any(ref.file == test.file and results for ref, results in green.items())
        elif test.id in outcomes:
            passed = outcomes[test.id] is Outcome.PASSED
        else:  # an id that holds a time or an address: compare counts
            passed_anyway = sum(result.outcome is Outcome.PASSED for result in red[test.ref])
            passed = len(green[test.ref]) >= passed_anyway + red_counts[test.ref]
        if not passed:
            yield test
