import pytest

from autofix.report.claims import Claim, compared, self_contradiction
from autofix.report.statement import Subject, statement
from tests.support.report_data import BASE, gate, report_data, result

HONEST = report_data()


def replayed(claimed, found=HONEST):
    return compared(Claim(proof=statement(claimed).predicate), statement(found).predicate)


def with_tests(red, green):
    return report_data(gate("red", tests=[result("failed", red)]), gate("green", tests=[result(name=green)]))


@pytest.mark.parametrize(
    ("forged", "sign"),
    [
        (report_data(gate("suite", "failed"), verdict="tested"), "its gates make it rejected"),
        (report_data(gate("red", "review"), verdict="tested"), "its gates make it needs_review"),
        (report_data(gate("audit")), "audit"),
        (report_data(gates=(*HONEST.gates, gate("red"))), "twice"),
        (report_data(gates=HONEST.gates[1:]), "lacks the gate policy"),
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
    "other tools": (report_data(tools={"python": "3.9"}), HONEST, "passed"),
    "the base moved since": (report_data(gate("latest_base", "review")), report_data(gate("latest_base")), "passed"),
    "ids that change with each run": (with_tests("t[1]", "t[2]"), with_tests("t[3]", "t[4]"), "passed"),
    "a gate that cannot run here": (HONEST, report_data(gate("checks", "error")), "passed"),
    "a failure called a pass": (HONEST, report_data(gate("suite", "failed")), "failed"),
    "a review called a pass": (HONEST, report_data(gate("strength", "review")), "failed"),
    "another test": (with_tests("test_all", "test_all"), HONEST, "failed"),
    "another parameter": (with_tests("t[1]", "t[1]"), with_tests("t[2]", "t[2]"), "failed"),
    "no test": (report_data(gate("green")), HONEST, "failed"),
    "red on another tree": (report_data(HONEST.gate("red").model_copy(update={"tree": BASE})), HONEST, "failed"),
    "a skip called a pass": (HONEST, report_data(gate("checks", "skipped")), "review"),
    "a pass called a failure": (report_data(gate("suite", "failed")), HONEST, "review"),
    "a challenge that is still open": (report_data(gate("challenge", "review")), HONEST, "review"),
    "a gate left out": (report_data(gates=HONEST.gates[:-1]), HONEST, "review"),
    "a gate that is newer": (report_data(gates=HONEST.gates[:-1], tools={"autofix": "0.0.1"}), HONEST, "passed"),
    "a padded suite": (report_data(suite=(*HONEST.suite, result(name="test_more"))), HONEST, "review"),
    "an unfinished job": (report_data(verdict="inconclusive"), HONEST, "review"),
}


@pytest.mark.parametrize(("claimed", "found", "status"), CASES.values(), ids=CASES)
def test_claims_against_a_new_run(claimed, found, status):
    assert replayed(claimed, found).status == status


def test_what_cannot_be_repeated_is_named():
    assert "Not confirmed: challenge. It is not signed." in replayed(report_data(gate("challenge"))).message


def test_only_the_user_can_say_that_a_change_is_a_feature():
    claimed, found = statement(report_data(gate("scenarios"))).predicate, statement(HONEST).predicate
    on_its_word = compared(Claim(proof=claimed), found)
    assert (on_its_word.status, on_its_word.reason_code) == ("review", "feature_unconfirmed")
    assert compared(Claim(proof=claimed, feature_confirmed=True), found).status == "passed"
