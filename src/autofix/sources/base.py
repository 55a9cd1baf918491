"""The seam between a job and the place where its code lives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from autofix.contracts.sources import Delivery, Origin, SourceKind
from autofix.host.store import Store


@dataclass(frozen=True)
class DeliveryRequest:
    """A checked tree, with what there is to say about it."""

    job_id: str
    folder: Path
    """The job's own."""
    tree: str
    title: str
    summary: str
    """The agent's words."""
    earlier: Delivery | None
    """What the last round delivered."""


class Source(Protocol):
    kind: SourceKind
    location: str
    checkout: Path | None
    """The user's own files, if there are any on this machine."""
    writes_in_place: bool
    """A delivery changes the user's files, so one that needs review waits for a person."""

    def uncommitted(self) -> list[str]:
        """The paths of changes that a job would leave out."""

    def take(self, folder: Path, base: str | None) -> tuple[Store, Origin]:
        """Copy the starting point into a new store in `folder`. `base` names it; None is where the user stands."""

    def tip(self, store: Store, origin: Origin) -> str | None:
        """The commit that the base branch is at now, copied into the store. None if there is no such branch."""

    def prepare(self, store: Store, origin: Origin, request: DeliveryRequest) -> Delivery:
        """Decide what to write. The job records the answer before anything that the user can see is written."""

    def deliver(self, store: Store, origin: Origin, delivery: Delivery) -> Delivery:
        """Write it. Is called again after a kill, and then finishes what it began."""
