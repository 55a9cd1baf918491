"""Rerun tests on two trees and count their failures, to tell what a change did from what happens by chance."""

import math
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial

from autofix.contracts.runs import FailureKind, Outcome, TestRef, TestReport, TestResult, TestRun
from autofix.host import stop
from autofix.lab.lab import Lab
from autofix.proof.compare import changed_failures, new_failures

MOST_ROUNDS = 40
MOST_SECONDS = 120
# Five failures in five runs against none in five is the least that meets this.
SIGNIFICANCE = 0.005
_INTERMITTENT = re.compile(
    r"\b(sometimes|occasional(ly)?|intermittent(ly)?|sporadic(ally)?|randomly|at random|flak[ey]y?|flakiness"
    r"|race|racy|non-?deterministic(ally)?|now and then|of the time)\b",
    re.IGNORECASE,
)
# After this many rounds in which both trees behave alike, more rounds of the same kind are unlikely to tell them apart.
_ALIKE_ROUNDS = 3
_EXCUSING_ROUNDS = 8

Comparison = Callable[[TestReport, TestReport], list[TestResult]]


@dataclass
class FailureCounts:
    """How often one test failed in the same number of runs on a suspected tree and on the tree it is compared with."""

    runs: int = 0
    suspect: int = 0
    other: int = 0

    def add(self, suspect_failed: bool, other_failed: bool) -> None:
        self.runs += 1
        self.suspect += suspect_failed
        self.other += other_failed

    @property
    def suspect_fails_more(self) -> bool:
        """Say whether the suspected tree fails more often than chance explains, by Fisher's one-sided exact test."""
        failures = self.suspect + self.other
        as_uneven = range(self.suspect, failures + 1)
        ways = sum(math.comb(self.runs, count) * math.comb(self.runs, failures - count) for count in as_uneven)
        return ways / math.comb(2 * self.runs, failures) < SIGNIFICANCE


def repeat_runs(*runners: Callable[[int], TestRun]) -> Iterator[list[TestRun]]:
    """Call all the runners with the number of each round, until the rounds or the time are used up.

    The lab remembers each round, so asking again gives the same answer, not a second chance to pass.
    """
    seconds = 0.0
    for repeat in range(1, MOST_ROUNDS + 1):
        runs = stop.in_parallel(*(partial(runner, repeat) for runner in runners))
        yield runs
        seconds += max(run.execution.seconds for run in runs)
        if seconds >= MOST_SECONDS:
            return


def sounds_intermittent(report: str | None) -> bool:
    """Say whether a report describes a bug that comes and goes. This guess only ever causes more runs."""
    return bool(report and _INTERMITTENT.search(report))


def mark_flaky(lab: Lab, tests: Collection[TestRef]) -> None:
    """Record for the rest of the job that two runs of these tests on one tree disagreed."""
    for test in tests:
        lab.runs.set_flag(("flaky", test))


def was_flaky(lab: Lab, tests: Collection[TestRef]) -> bool:
    """Say whether this job has seen two runs of one of these tests disagree."""
    return any(lab.runs.has_flag(("flaky", test)) for test in tests)


@dataclass
class SortedFailures:
    real: list[TestResult] = field(default_factory=list)
    """These fail more often with the change than on the base."""
    flaky: list[TestResult] = field(default_factory=list)
    """These were seen to fail on the base too, and about as often."""
    undecided: list[TestResult] = field(default_factory=list)
    """These never failed on the base, and failed too seldom with the change to be sure of the cause."""
    counts: dict[TestRef, FailureCounts] = field(default_factory=dict)
    runs: list[TestRun] = field(default_factory=list)

    def rates(self, test: TestResult) -> str:
        """Describe the reruns of one test, for a message."""
        counts = self.counts[test.ref]
        return (
            f"in {counts.runs} reruns it failed {counts.suspect} times with the change and {counts.other} on the base"
        )


def sort_new_failures(lab: Lab, baseline: TestReport, tree: str, failures: list[TestResult]) -> SortedFailures:
    """Rerun tests that passed on the base and failed on the tree: first alone, then if need be in the whole suite."""
    found = SortedFailures()
    if not failures:
        return found
    _measure(lab, baseline, tree, failures, new_failures, found, alone=True)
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


def _measure(
    lab: Lab,
    baseline: TestReport,
    tree: str,
    failures: list[TestResult],
    compare: Comparison,
    found: SortedFailures,
    *,
    alone: bool,
) -> None:
    """Count in `found` how often each test shows such a failure on the tree and on the base."""
    counts = {test.ref: FailureCounts() for test in failures}
    found.counts |= counts
    unsettled = set(counts)
    hangs = {test.ref for test in failures if test.failure and test.failure.kind is FailureKind.TIMEOUT}
    is_on_base = any(_has_test(baseline, ref) for ref in counts)
    trees = (tree, lab.base.id) if is_on_base else (tree,)

    def rerun(on: str, repeat: int) -> TestRun:
        return lab.test(on, unsettled if alone else None, repeat=repeat)

    for runs in repeat_runs(*(partial(rerun, each) for each in trees)):
        found.runs += runs
        here, *on_base = ({test.ref for test in compare(baseline, run)} for run in runs)
        for ref in list(unsettled):
            counts[ref].add(ref in here, any(ref in failed for failed in on_base))
            # A hang costs its whole time limit, so seeing it twice is enough.
            if _is_settled(counts[ref], alone) or (ref in hangs and _is_real(counts[ref])):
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


def _has_test(baseline: TestReport, ref: TestRef) -> bool:
    ran = (result for result in baseline.results if result.outcome is not Outcome.SKIPPED)
    return any(result.file == ref.file and ref.function in (None, result.function) for result in ran)
