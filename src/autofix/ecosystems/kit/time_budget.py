"""The time that is left for one test run."""

import time

from autofix.ecosystems.base import TestRequest

# These runners cannot limit one test, only a process with many. This is `go test`'s own default for it.
BATCH_SECONDS = 600


class TimeBudget:
    def __init__(self, request: TestRequest) -> None:
        self._deadline = time.monotonic() + request.timeout
        self._each = request.test_timeout

    @property
    def left(self) -> float:
        return max(self._deadline - time.monotonic(), 0.001)

    @property
    def is_up(self) -> bool:
        return time.monotonic() >= self._deadline

    def allowance(self, tests: int) -> float:
        """For one process that runs this many tests."""
        return min(self._each * max(tests, 1), max(self._each, BATCH_SECONDS), self.left)
