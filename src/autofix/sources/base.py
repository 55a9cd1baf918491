"""The interface between a job and the place where its code lives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from autofix.contracts.sources import Delivery, Origin, SourceKind
from autofix.host.store import Store


@dataclass(frozen=True)
class DeliveryRequest:
    """A checked tree to deliver, with the text for its commit message."""

    job_id: str
    folder: Path
    """This is the job's folder."""
    tree: str
    title: str
    summary: str
    """This is the agent's description of the change."""
    earlier: Delivery | None
    """This is what the last round delivered."""


class Source(Protocol):
    kind: SourceKind
    location: str
    checkout: Path | None
    """This folder holds the user's own files, if there are any on this machine."""
    writes_in_place: bool
    """If true, a delivery changes the user's files, so one that needs review waits for a person."""

    def uncommitted(self) -> list[str]:
        """List the paths with uncommitted changes, which a job would leave out."""

    def take(self, folder: Path, base: str | None) -> tuple[Store, Origin]:
        """Copy the revision `base`, by default what the user has checked out, into a new store in `folder`."""

    def tip(self, store: Store, origin: Origin) -> str | None:
        """Copy the base branch's latest commit into the store and return it, or None if there is no such branch."""

    def prepare(self, store: Store, origin: Origin, request: DeliveryRequest) -> Delivery:
        """Decide what to write. The job records the answer before anything that the user can see is written."""

    def deliver(self, store: Store, origin: Origin, delivery: Delivery) -> Delivery:
        """Write the delivery. After a kill this is called again, and then finishes what it began."""
