"""Pick from a job's record the gate results that are about its latest change."""

from autofix.contracts.gates import GateResult, GateStatus
from autofix.jobs import events as ev
from autofix.jobs.events import MAIN, Key
from autofix.jobs.state import State
from autofix.proof.gate_table import GATES

_BEFORE_THE_FIX = [name for name, gate in GATES.items() if gate.tree == "before_fix"]
_ON_OTHER_TREES = [name for name, gate in GATES.items() if gate.tree != "change"]


def current_gates(state: State, *, is_given: bool) -> list[GateResult]:
    """Return the newest result of each gate in this round, without those that judged an earlier attempt.

    A result still holds when its step is reopened, until an agent changes the tree. `is_given` says that no agent
    wrote the change, so that there are no attempts to tell apart.
    """
    tree: str | None = None
    results: dict[Key, tuple[GateResult, ...]] = {}  # oldest first
    since_the_attempt: set[Key] = set()
    for event in state.events:
        if (attempted := _attempted_tree(event)) and attempted != tree:
            tree, since_the_attempt = attempted, set()
        match event:
            case ev.Halted(gates=()):
                pass
            case ev.StepDone(key=key) | ev.Halted(key=key) | ev.Reopened(by=Key() as key):
                if (key.round, key.slot) == (state.round, MAIN):
                    results.pop(key, None)
                    results[key] = event.gates
                    since_the_attempt.add(key)

    def holds(key: Key, gate: GateResult) -> bool:
        if is_given or gate.tree == tree or (gate.name in _BEFORE_THE_FIX and state.steps[key].done):
            return True
        # An objection to the tests alone is why the job stands where it does. A pass says nothing of the change.
        return key in since_the_attempt and (gate.name in _ON_OTHER_TREES or gate.status is not GateStatus.PASSED)

    newest = {gate.name: gate for key, gates in results.items() for gate in gates if holds(key, gate)}
    return in_order(list(newest.values()))


def latest_attempt(state: State) -> str | None:
    """Return the tree that an agent last handed in."""
    return next(filter(None, map(_attempted_tree, reversed(state.events))), None)


def in_order(gates: list[GateResult]) -> list[GateResult]:
    order = {name: place for place, name in enumerate(GATES)}
    return sorted(gates, key=lambda gate: order.get(gate.name, len(order)))


def _attempted_tree(event: ev.Event) -> str | None:
    attempt = event.attempt if isinstance(event, ev.StepDone) and event.key.slot == MAIN else None
    return attempt.tree if attempt else None
