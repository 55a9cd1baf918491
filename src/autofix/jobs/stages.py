"""The stages that a flow gives the engine, and the ways in which one can end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from autofix.contracts.actions import ApprovalParts
from autofix.contracts.errors import Exit
from autofix.contracts.gates import GateResult
from autofix.contracts.model import Model
from autofix.jobs.events import MAIN, Key

Context = TypeVar("Context")


@dataclass(frozen=True)
class Done:
    output: Model | None = None
    gates: Sequence[GateResult] = ()


@dataclass(frozen=True)
class Ask:
    """Hand a task to an agent. The stage runs again when the answer is in."""

    kind: str
    instructions: str
    feedback: str | None = None
    heard: int = 0
    instructions_for_person: str | None = None


@dataclass(frozen=True)
class Redo:
    """Go back to a stage; all that built on it runs again too."""

    target: Key
    feedback: str
    gates: Sequence[GateResult] = ()
    attempts: int | None = None
    """How many attempts the target has in all, or None if going back uses up none."""


@dataclass(frozen=True)
class NeedsApproval:
    """Wait for a person. The stage runs again when anything is approved."""

    gate: str
    summary: str
    fingerprint: str
    parts: ApprovalParts | None = None

    @classmethod
    def of_change(cls, gate: str, parts: ApprovalParts, fingerprint: str) -> "NeedsApproval":
        return cls(gate, parts.text, fingerprint, parts)


@dataclass(frozen=True)
class Block:
    reason_code: str
    message: str
    exit_code: Exit
    gates: Sequence[GateResult] = ()


StageOutcome = Done | Ask | Redo | NeedsApproval | Block


@dataclass(frozen=True)
class Stage(Generic[Context]):
    name: str
    run: Callable[[Context], StageOutcome]
    """The stage's work. It may be killed at any point, and is then run again from its start."""
    slot: str = MAIN
    needs: tuple[str | tuple[str, str], ...] | None = None
    """The stages to wait for, each a name in the main slot or a name and a slot. None means the one before it."""


class StagePlan(Generic[Context]):
    """One round's stages, in the order in which ready ones run."""

    def __init__(self, round_number: int, stages: Sequence[Stage[Context]]) -> None:
        self.stages: dict[Key, Stage[Context]] = {}
        self.needs: dict[Key, list[Key]] = {}
        for stage in stages:
            key = Key(round_number, stage.name, stage.slot)
            named = [(need, MAIN) if isinstance(need, str) else need for need in stage.needs or ()]
            previous = list(self.stages)[-1:]
            self.needs[key] = previous if stage.needs is None else [Key(round_number, *need) for need in named]
            self.stages[key] = stage

    def with_dependents(self, key: Key) -> tuple[Key, ...]:
        found = [key]
        for other, needs in self.needs.items():
            if any(need in found for need in needs):
                found.append(other)
        return tuple(found)
