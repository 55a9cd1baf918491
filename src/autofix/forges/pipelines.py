"""The interface of a forge's CI service, from which `pr-check` learns its pull request and to which it reports."""

from dataclasses import dataclass
from typing import Protocol

from autofix.contracts.gates import Verdict


@dataclass(frozen=True)
class PipelinePull:
    base: str
    """This is a revision of the checkout, once `refspecs` are fetched from its origin."""
    head: str
    """This is the author's own commit, and not the forge's trial merge."""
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
