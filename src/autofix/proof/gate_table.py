"""The one table of gates. Every list of gates derives from it.

To add a gate, write `gates/NAME.py` with a `judge(case)`, and add `"NAME": Gate(),` below. This module imports no gate,
so that commands such as `status` can read it and still start quickly.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal


class Phase(Enum):
    """When `fix` and autopilot run a gate. `verify` runs all phases at once."""

    ADMISSION = auto()  # on every attempt, without running the project's code
    RED = auto()  # as soon as the new tests exist
    GREEN = auto()  # as soon as the fix exists
    PROJECT = auto()  # the project's own commands, once the quick phases above have passed
    FULL = auto()  # alongside PROJECT under `fix`, and last under autopilot
    OWN_STAGE = auto()  # only where a stage asks for the gate by name


@dataclass(frozen=True)
class Gate:
    phase: Phase = Phase.FULL
    needs: tuple[str, ...] = ()
    """It waits for these gates if they run with it, and is not run if one of them fails."""
    is_long: bool = False
    """It lets the short runs of `red` and `green` go first, if those gates run with it."""
    only_for: Literal["challenger", "app", "autopilot", "replay", "learning"] | None = None
    tree: Literal["change", "before_fix", "branch_tip"] = "change"
    required: bool = False
    """Nothing is delivered, and no proof is believed, without its result."""
    may_skip: bool = False
    """Although it is required, a proven change may have given it nothing to check."""
    waivable: bool = True
    """Under autopilot, the user may accept a change that fails it."""
    repeatable: bool = True
    """`replay` can run it again from the commits alone."""
    quotes_code: bool = True
    """Its result may hold lines of the change, so reports hide it if the change has a secret."""


GATES = {
    "policy": Gate(Phase.ADMISSION, required=True, waivable=False, quotes_code=False),
    "secrets": Gate(Phase.ADMISSION, required=True, waivable=False, quotes_code=False),
    "baseline": Gate(Phase.OWN_STAGE, is_long=True, tree="before_fix", required=True, quotes_code=False),
    "red": Gate(Phase.RED, tree="before_fix", required=True),
    "green": Gate(Phase.GREEN, needs=("red",), required=True),
    "suite": Gate(Phase.PROJECT, is_long=True, required=True),
    "checks": Gate(Phase.PROJECT, is_long=True, required=True, may_skip=True),
    "integrity": Gate(needs=("green",), waivable=False),
    "strength": Gate(needs=("green",)),
    "challenge": Gate(Phase.OWN_STAGE, needs=("green",), only_for="challenger", repeatable=False),
    "scenarios": Gate(Phase.OWN_STAGE, only_for="autopilot"),
    "opinions": Gate(Phase.OWN_STAGE, only_for="autopilot"),
    "device": Gate(Phase.OWN_STAGE, needs=("baseline", "green", "suite", "checks"), only_for="app"),
    "latest_base": Gate(Phase.OWN_STAGE, needs=("baseline", "green", "suite"), tree="branch_tip", repeatable=False),
    # These two judge a proof and a lesson, not a change, so report/claims.py and learning/ make their results.
    "replay": Gate(Phase.OWN_STAGE, only_for="replay", repeatable=False),
    "hidden": Gate(Phase.OWN_STAGE, only_for="learning"),
}
VERIFY_GATES = [name for name, gate in GATES.items() if gate.only_for in (None, "challenger", "app")]


def gates_in(*phases: Phase, autopilot: bool = False) -> list[str]:
    """Return the gates that `fix`, or else autopilot, runs in these phases."""
    kinds = (None, "app", "autopilot") if autopilot else (None, "app")
    return [name for name, gate in GATES.items() if gate.phase in phases and gate.only_for in kinds]
