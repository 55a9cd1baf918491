"""Say what the change does to the project's behaviour. Every report leads with this."""

from collections.abc import Sequence

from autofix.contracts.challenge import ChallengeEvidence, ObservedTest
from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.model import Model
from autofix.host.store import Store
from autofix.host.tree import Tree
from autofix.proof.challenge_tests import in_words
from autofix.proof.compare import by_function
from autofix.proof.failed_statement import failed_statement

MOST_REGRESSION_TESTS = 3


class Behaviour(Model):
    fixed: tuple[ObservedTest, ...] = ()
    """The first few regression tests, if they pass with the fix."""
    challenge: ChallengeEvidence | None = None

    def __bool__(self) -> bool:
        return bool(self.fixed or self.challenge)


def behaviour(gates: Sequence[GateResult], store: Store) -> Behaviour:
    """Return what the gates saw. It quotes code, so it is empty unless the change was found to hold no secret."""
    named = {gate.name: gate for gate in gates}
    statuses = {name: gate.status for name, gate in named.items()}
    is_scanned = statuses.get("secrets") in (GateStatus.PASSED, GateStatus.REVIEW)
    if not (is_scanned and "red" in named and statuses.get("green") is GateStatus.PASSED):
        return Behaviour()
    found = named["challenge"].evidence.challenge if "challenge" in named else None
    shown_there = {test.id for test in found.tests} if found else set()
    red = named["red"]
    own = by_function(test for test in red.evidence.tests if test.id not in shown_there)
    tests, tree = [rows[0] for rows in own.values()], Tree(store, red.tree)
    fixed = (
        ObservedTest(id=test.id, statement=failed_statement(tree, test), before=in_words(test), now="passes")
        for test in tests[:MOST_REGRESSION_TESTS]
    )
    return Behaviour(fixed=tuple(fixed), challenge=found if found and found.tests else None)
