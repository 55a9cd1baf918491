"""Set the time limits of test runs and forecast their length, both from how long the suite took."""

from pathlib import Path

from autofix.config.settings import Limits
from autofix.host import files
from autofix.lab.context import LabContext
from autofix.lab.pool import CopyPool

HANG_SECONDS = 60
"""A test of the base counts as hanging after this long, unless the user has raised `limits.test_seconds`."""


class Timing:
    def __init__(self, lab: LabContext, pool: CopyPool) -> None:
        self._lab = lab
        self._pool = pool
        self._base_seconds: float | None = None

    @property
    def longest_test(self) -> float:
        """Return the seconds that the settings allow one test."""
        return min(self._lab.settings.limits.test_seconds, self._lab.settings.limits.suite_seconds)

    @property
    def hang_seconds(self) -> float:
        """Return the seconds after which a test that nothing has shown to end counts as hanging."""
        is_raised = self._lab.settings.limits.test_seconds > Limits().test_seconds
        return self.longest_test if is_raised else min(self.longest_test, HANG_SECONDS)

    def limits(self, tree: str, usual: float | None, test_seconds: float | None = None) -> tuple[float, float]:
        """Return the seconds that a whole run and a single test may take before they count as hanging."""
        limits = self._lab.settings.limits
        per_test = self.longest_test
        if test_seconds:
            per_test = min(per_test, test_seconds)
        elif tree != self._lab.base.id and self._base_seconds is not None:
            per_test = min(per_test, max(30, 5 * self._base_seconds))
        else:
            per_test = self.hang_seconds
        return (limits.suite_seconds, per_test) if usual is None else (10 + 10 * usual, min(per_test, 1 + 3 * usual))

    def record_suite_run(self, tree: str, seconds: float, *, is_whole_suite: bool) -> None:
        """Note how long the suite took. The base's time sets the limits, and a whole suite's is kept for later jobs."""
        if is_whole_suite and seconds != self.expected_seconds():
            files.write_atomically(self._saved_time(), str(seconds))
        if tree == self._lab.base.id:
            self._base_seconds = seconds

    def expected_seconds(self) -> float | None:
        """Return how long the whole suite took when it last ran."""
        try:
            return float(self._saved_time().read_bytes())
        except (OSError, ValueError):
            return None

    def _saved_time(self) -> Path:
        return self._pool.folder_for(self._lab.base.id) / "suite-seconds"
