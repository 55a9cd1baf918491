"""The time that is left for one test run."""

import time

from autofix.ecosystems.base import TestRequest

# Go's and Rust's runners can limit only a whole process, not one test. This is `go test`'s own default limit.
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

    def limit_for(self, tests: int) -> float:
        """Return the time limit for one process that runs this many tests."""
        return min(self._each * max(tests, 1), max(self._each, BATCH_SECONDS), self.left)
