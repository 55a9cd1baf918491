"""Run tests without the fix, and tell a hang from a slow test by how long the test takes with the fix."""

from collections.abc import Collection

from autofix.contracts.runs import TestRef, TestRun
from autofix.proof.case import Case

FIRST_SECONDS = 5.0
SECONDS_BEFORE_A_FIX = 15.0
TIMES_SLOWER = 3


class RunsWithoutFix:
    """Start with a short limit for each test, and raise it when the fix shows that a stopped test needs longer."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._seconds = FIRST_SECONDS
        self.hung_with_fix: TestRun | None = None
        """In this run, a test that was stopped without the fix had to be stopped with it too."""

    def test(self, only: Collection[TestRef] | None, repeat: int = 0) -> TestRun:
        lab, tree = self._case.lab, self._case.tests_only
        if only is None or self._case.device_tests:
            return lab.test(tree, only, repeat=repeat)
        while True:
            run = lab.test(tree, only, repeat=repeat, test_seconds=self._seconds)
            if run.execution.seconds < self._seconds:
                return run
            stopped = {test.ref for test in run.timed_out}
            if run.problem and not stopped:  # the runner may have been stopped without naming a test
                return lab.test(tree, only, repeat=repeat)
            if (
                not stopped
                or self._seconds >= lab.timing.longest_test
                or (needed := self._seconds_for(stopped)) <= self._seconds
            ):
                return run
            self._seconds = needed

    def _seconds_for(self, tests: set[TestRef]) -> float:
        case = self._case
        if case.unrepaired:
            return SECONDS_BEFORE_A_FIX
        limit = case.lab.timing.hang_seconds
        with_fix = case.lab.test(case.tree, tests, test_seconds=limit)
        hung = with_fix.timed_out if with_fix.execution.seconds >= limit else []  # else by the runner's own limit
        if hung:
            self.hung_with_fix = with_fix
        # Tests that hang with the fix too are not worth a longer wait.
        if {test.ref for test in with_fix.timed_out} >= tests:
            return 0
        return TIMES_SLOWER * (with_fix.execution.seconds - limit * len(hung))
