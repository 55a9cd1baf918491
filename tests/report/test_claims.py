import pytest

from autofix.report.claims import Claim, compared, self_contradiction
from autofix.report.statement import Subject, statement
from tests.support.dossiers import BASE, dossier, gate, result

HONEST = dossier()


def replayed(claimed, found=HONEST):
    return compared(Claim(proof=statement(claimed).predicate), statement(found).predicate)


def with_tests(red, green):
    return dossier(gate("red", tests=[result("failed", red)]), gate("green", tests=[result(name=green)]))


@pytest.mark.parametrize(
    ("forged", "sign"),
    [
        (dossier(gate("suite", "failed"), verdict="proven"), "its gates make it rejected"),
        (dossier(gate("red", "review"), verdict="proven"), "its gates make it needs_review"),
        (dossier(gate("audit")), "audit"),
        (dossier(gates=(*HONEST.gates, gate("red"))), "twice"),
        (dossier(gates=HONEST.gates[1:]), "lacks the gate policy"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_proof_that_disagrees_with_itself(forged, sign):
    assert sign in self_contradiction(statement(forged))


def test_the_subject_must_be_the_tree():
    honest = statement(HONEST)
    other = honest.model_copy(update={"subject": (Subject(name="change", digest={"gitTree": BASE}),)})
    assert self_contradiction(honest) is None
    assert "digest" in self_contradiction(other)
    assert "subject" in self_contradiction(other.sealed())


CASES = {
    "the same": (HONEST, HONEST, "passed"),
    "other tools": (dossier(tools={"python": "3.9"}), HONEST, "passed"),
    "the base moved since": (dossier(gate("latest_base", "review")), dossier(gate("latest_base")), "passed"),
    "ids that change with each run": (with_tests("t[1]", "t[2]"), with_tests("t[3]", "t[4]"), "passed"),
    "a gate that cannot run here": (HONEST, dossier(gate("checks", "error")), "passed"),
    "a failure called a pass": (HONEST, dossier(gate("suite", "failed")), "failed"),
    "a review called a pass": (HONEST, dossier(gate("strength", "review")), "failed"),
    "another test": (with_tests("test_all", "test_all"), HONEST, "failed"),
    "another parameter": (with_tests("t[1]", "t[1]"), with_tests("t[2]", "t[2]"), "failed"),
    "no test": (dossier(gate("green")), HONEST, "failed"),
    "red on another tree": (dossier(HONEST.gate("red").model_copy(update={"tree": BASE})), HONEST, "failed"),
    "a skip called a pass": (HONEST, dossier(gate("checks", "skipped")), "review"),
    "a pass called a failure": (dossier(gate("suite", "failed")), HONEST, "review"),
    "a challenge that is still open": (dossier(gate("challenge", "review")), HONEST, "review"),
    "a gate left out": (dossier(gates=HONEST.gates[:-1]), HONEST, "review"),
    "a gate that is newer": (dossier(gates=HONEST.gates[:-1], tools={"autofix": "0.0.1"}), HONEST, "passed"),
    "a padded suite": (dossier(suite=(*HONEST.suite, result(name="test_more"))), HONEST, "review"),
    "an unfinished job": (dossier(verdict="inconclusive"), HONEST, "review"),
}


@pytest.mark.parametrize(("claimed", "found", "status"), CASES.values(), ids=CASES)
def test_claims_against_a_new_run(claimed, found, status):
    assert replayed(claimed, found).status == status


def test_what_cannot_be_repeated_is_named():
    assert "Not confirmed: challenge. It is not signed." in replayed(dossier(gate("challenge"))).message
