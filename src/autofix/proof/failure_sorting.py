"""Rerun the tests that failed with a change, to sort what the change caused from what happens by chance."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from autofix.contracts.runs import FailureKind, Outcome, TestRef, TestReport, TestResult, TestRun
from autofix.lab.lab import Lab
from autofix.proof.chance import FailureCounts, mark_flaky, repeat_runs
from autofix.proof.compare import changed_failures, new_failures

# After this many rounds in which both trees behave alike, more rounds of the same kind are unlikely to tell them apart.
_ALIKE_ROUNDS = 3
_EXCUSING_ROUNDS = 8
# How many passes in a row put a failure down to chance: the usual number, and the least if time runs out. At
# chance.SIGNIFICANCE, 20 rule out a test that fails one run in four, and 8 one that fails every other run.
_PASSES_ALONE = (20, 8)
_PASSES_IN_SUITE = (8, 2)

Comparison = Callable[[TestReport, TestReport], list[TestResult]]


@dataclass
class SortedFailures:
    real: list[TestResult] = field(default_factory=list)
    """These fail more often with the change than on the base."""
    flaky: list[TestResult] = field(default_factory=list)
    """These were seen to fail on the base too, and about as often."""
    undecided: list[TestResult] = field(default_factory=list)
    """These never failed on the base, and failed too seldom with the change to be sure of the cause."""
    once: list[TestResult] = field(default_factory=list)
    """These passed so many reruns with the change, alone and in the suite, that the one failure was chance."""
    counts: dict[TestRef, FailureCounts] = field(default_factory=dict)
    runs: list[TestRun] = field(default_factory=list)

    def rates(self, test: TestResult) -> str:
        """Describe the reruns of one test, for a message."""
        counts = self.counts[test.ref]
        if test in self.once:
            return f"it then passed {counts.runs} reruns with the change"
        return (
            f"in {counts.runs} reruns it failed {counts.suspect} times with the change and {counts.other} on the base"
        )


def sort_new_failures(
    lab: Lab, baseline: TestReport, tree: str, failures: list[TestResult], expected: Collection[TestRef] = ()
) -> SortedFailures:
    """Rerun tests that passed on the base and failed on the tree: first alone, then if need be in the whole suite.

    The change itself suggests that the `expected` ones fail, so one rerun on each tree confirms that.
    """
    found = SortedFailures()
    quiet = _keep_passing(lab, baseline, tree, {test.ref for test in failures}, found, alone=True)
    quiet = _keep_passing(lab, baseline, tree, quiet, found, alone=False)
    found.once = [test for test in failures if test.ref in quiet]
    if not (failures := [test for test in failures if test.ref not in quiet]):
        return found
    _measure(lab, baseline, tree, failures, new_failures, found, alone=True, expected=expected)
    # A test that always or never fails alone, on both trees, depends on the rest of the suite.
    if dependent := [test for test in failures if _is_alike(found.counts[test.ref])]:
        _measure(lab, baseline, tree, dependent, new_failures, found, alone=False)
    for test in failures:
        counts = found.counts[test.ref]
        (found.real if _is_real(counts) else found.flaky if counts.other else found.undecided).append(test)
    mark_flaky(lab, [test.ref for test in failures if found.counts[test.ref].suspect < found.counts[test.ref].runs])
    return found


def confirm_changed_failures(lab: Lab, baseline: TestReport, tree: str, failures: list[TestResult]) -> SortedFailures:
    """Rerun tests that fail in one way on the base and in another on the tree. Those that keep doing so are real."""
    found = SortedFailures()
    if failures:
        _measure(lab, baseline, tree, failures, changed_failures, found, alone=True)
        found.real = [test for test in failures if _is_real(found.counts[test.ref])]
    return found


def _keep_passing(
    lab: Lab, baseline: TestReport, tree: str, tests: set[TestRef], found: SortedFailures, *, alone: bool
) -> set[TestRef]:
    """Return the tests that pass every rerun on the tree. While they do, the base has nothing to add."""
    usual, least = _PASSES_ALONE if alone else _PASSES_IN_SUITE
    passing, rounds = set(tests), 0

    def rerun(repeat: int) -> TestRun:
        return lab.test(tree, passing if alone else None, repeat=repeat)

    # However long the suite is, it gets its least number of runs. To compare it with the base would cost no less.
    reruns = islice(repeat_runs(rerun, at_least=1 if alone else least), usual)
    while passing and (runs := next(reruns, None)):
        [run], rounds = runs, rounds + 1
        found.runs.append(run)
        failed = {test.ref for test in new_failures(baseline, run)}
        passing = {ref for ref in passing - failed if _has_test(run, ref) and TestRef(file=ref.file) not in failed}
    for ref in passing:
        found.counts.setdefault(ref, FailureCounts()).runs += rounds
    return passing if rounds >= least else set()


def _measure(
    lab: Lab,
    baseline: TestReport,
    tree: str,
    failures: list[TestResult],
    compare: Comparison,
    found: SortedFailures,
    *,
    alone: bool,
    expected: Collection[TestRef] = (),
) -> None:
    """Count in `found` how often each test shows such a failure on the tree and on the base."""
    counts = {test.ref: FailureCounts() for test in failures}
    found.counts |= counts
    unsettled = set(counts)
    # A hang costs its whole time limit, so seeing it twice is enough for that too.
    hangs = {test.ref for test in failures if test.failure and test.failure.kind is FailureKind.TIMEOUT}
    twice_is_enough = hangs.union(expected)
    is_on_base = any(_has_test(baseline, ref) for ref in counts)
    trees = (tree, lab.base.id) if is_on_base else (tree,)

    def rerun(on: str, repeat: int) -> TestRun:
        return lab.test(on, unsettled if alone else None, repeat=repeat)

    for runs in repeat_runs(*(partial(rerun, each) for each in trees)):
        found.runs += runs
        here, *on_base = ({test.ref for test in compare(baseline, run)} for run in runs)
        for ref in list(unsettled):
            counts[ref].add(ref in here, any(ref in failed for failed in on_base))
            if _is_settled(counts[ref], alone) or (ref in twice_is_enough and _is_real(counts[ref])):
                unsettled.remove(ref)
        if not unsettled:
            return


def _is_settled(counts: FailureCounts, alone: bool) -> bool:
    if counts.runs >= _ALIKE_ROUNDS and _is_alike(counts) and (alone or counts.other):
        return True
    return counts.suspect_fails_more or (counts.runs >= _EXCUSING_ROUNDS and counts.other >= max(counts.suspect, 1))


def _is_alike(counts: FailureCounts) -> bool:
    return counts.suspect == counts.other and counts.other in (0, counts.runs)


def _is_real(counts: FailureCounts) -> bool:
    """Say whether the change causes the failure. If it always fails and the base never does, few runs suffice."""
    return counts.suspect_fails_more or (counts.suspect == counts.runs and not counts.other)


def _has_test(report: TestReport, ref: TestRef) -> bool:
    ran = (result for result in report.results if result.outcome is not Outcome.SKIPPED)
    return any(result.file == ref.file and ref.function in (None, result.function) for result in ran)
