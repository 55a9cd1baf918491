"""Repeat runs, compare two rates of failure, and remember which tests the job has seen come and go."""

import math
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial

from autofix.contracts.runs import TestRef, TestRun
from autofix.host import stop
from autofix.lab.lab import Lab

MOST_ROUNDS = 40
MOST_SECONDS = 120
# Five failures in five runs against none in five is the least that meets this.
SIGNIFICANCE = 0.005
_INTERMITTENT = re.compile(
    r"\b(sometimes|occasional(ly)?|intermittent(ly)?|sporadic(ally)?|randomly|at random|flak[ey]y?|flakiness"
    r"|race|racy|non-?deterministic(ally)?|now and then|of the time)\b",
    re.IGNORECASE,
)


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


def repeat_runs(*runners: Callable[[int], TestRun], at_least: int = 1) -> Iterator[list[TestRun]]:
    """Call all the runners with the number of each round, until the rounds or the time are used up.

    The lab remembers each round, so asking again gives the same answer, not a second chance to pass.
    """
    seconds = 0.0
    for repeat in range(1, MOST_ROUNDS + 1):
        runs = stop.in_parallel(*(partial(runner, repeat) for runner in runners))
        yield runs
        seconds += max(run.execution.seconds for run in runs)
        if seconds >= MOST_SECONDS and repeat >= at_least:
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
