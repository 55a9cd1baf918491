"""What a forge's CI tells a job about its pull request, and how the job answers."""

from dataclasses import dataclass
from typing import Protocol

from autofix.contracts.gates import Verdict


@dataclass(frozen=True)
class PipelinePull:
    base: str
    """A revision of the checkout, once `refspecs` are fetched from its origin."""
    head: str
    """The author's own commit, and not the forge's trial merge."""
    refspecs: tuple[str, ...]
    description: str


class Pipeline(Protocol):
    name: str
    variable: str
    """The CI service sets this environment variable in each of its jobs."""
    token_variables: tuple[str, ...]
    full_history_setting: str

    def pull(self) -> PipelinePull: ...

    def announce(self, verdict: Verdict, summary: str, outputs: dict[str, str]) -> None:
        """Show the result wherever the forge has a place for it."""
