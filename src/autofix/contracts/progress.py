"""Report work in progress to whoever is watching."""

from collections.abc import Iterator
from contextlib import contextmanager

from autofix.contracts.gates import GateResult


class Progress:
    """A progress display that shows nothing. Subclasses override what they show; calls come from several threads."""

    attended = False
    """This is true if a person is there to answer `confirm`."""

    def confirm(self, question: str) -> bool:
        return False

    def say(self, message: str) -> None:
        """Show a message that stays on the screen."""

    def began(self, work: str) -> None:
        """Show that a piece of work has begun. Several may run at once."""

    @contextmanager
    def working(self, work: str) -> Iterator[None]:
        """Show a piece of work for as long as the block runs."""
        self.began(work)
        try:
            yield
        finally:
            self.ended(work)

    def expects(self, work: str, seconds: float) -> None:
        """Show how long the work should take in all."""

    def doing(self, work: str, activity: str) -> None: ...

    def running(self, run: str, text: str, seconds: float) -> None:
        """Show how far an install or a test run has got after so many seconds. `run` tells it from the others."""

    def finished_running(self, run: str) -> None: ...

    def ended(self, work: str) -> None: ...

    def judged(self, gate: GateResult) -> None: ...
