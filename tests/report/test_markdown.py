import pytest

from autofix.contracts.challenge import ObservedTest
from autofix.contracts.gates import not_checked
from autofix.report.behaviour import Behaviour
from autofix.report.claims import Claim, compared
from autofix.report.markdown import check_summary, markdown, pull_request_proof
from autofix.report.page import page
from autofix.report.statement import statement
from autofix.report.terminal import gate_table
from tests.support.report_data import gate, report_data, result

LEFT_OUT = "The linter could not start."
VIEWS = {
    "terminal": lambda facts, folder: gate_table(facts.gates, not_checked(facts.gates)),
    "markdown": lambda facts, folder: markdown(facts),
    "page": page,
    "pull request": lambda facts, folder: pull_request_proof(facts, "autofix verify"),
    "check": lambda facts, folder: check_summary(facts),
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_every_view_names_what_was_not_checked(view, tmp_path):
    facts = report_data(gate("checks", not_checked=[LEFT_OUT]), gate("integrity", "skipped", reason_code="not_reached"))

    listed = view(facts, tmp_path)

    assert f"checks: {LEFT_OUT}" in listed
    assert "integrity: not reached." in listed


def test_the_proof_names_what_a_gate_left_out():
    gates = statement(report_data(gate("checks", not_checked=[LEFT_OUT]))).predicate.gates
    assert next(each.message for each in gates if each.name == "checks").endswith(f"\nNot checked: {LEFT_OUT}")


def test_a_long_list_fits_a_pull_request_and_is_whole_in_the_report():
    facts = report_data(gate("suite", not_checked=[f"Test {number} of @someone {'x' * 900}." for number in range(300)]))

    body = pull_request_proof(facts, "autofix verify")

    assert len(body) < 20_000
    assert "more, which the report names" in body
    assert " @someone" not in body
    assert "Test 299 " in markdown(facts)


def test_a_green_gate_that_asks_for_review_is_not_called_not_run(tmp_path):
    facts = report_data(gate("green", "review", tests=[result("failed")]))
    assert "With the fix <small>see the green gate" in page(facts, tmp_path)


def test_a_diff_is_said_to_hold_a_secret_only_if_one_was_found():
    found = gate("secrets", "failed", reason_code="secret_found")
    assert "holds a secret" in markdown(report_data(found, patch=None))
    assert "before the change could be scanned" in markdown(report_data(gate("secrets", "error"), patch=None))


def test_a_replay_says_when_it_takes_the_proofs_word_for_a_feature():
    found, feature = statement(report_data()).predicate, statement(report_data(gate("scenarios", "skipped"))).predicate

    assert "taken as a feature" in compared(Claim(proof=feature), found).not_checked[0]
    assert compared(Claim(proof=found), found).not_checked == []


def test_a_pull_request_folds_the_gates_away_and_hides_no_point_with_them():
    fixed = ObservedTest(id="test_empty", statement="assert mean([]) == 0", before="ZeroDivisionError", now="passes")
    facts = report_data(
        gate("integrity", "review", "An old test was edited"),
        gate("device", "skipped", "The project is not a mobile app", "not_an_app"),
        gate("checks", "skipped", "No lint applies", "no_checks"),
        behaviour=Behaviour(fixed=(fixed,)),
    )

    shown, folded = pull_request_proof(facts, "autofix verify").split("<details>")

    wanted = ("assert mean([]) == 0", "ZeroDivisionError", "An old test was edited", "checks: No lint applies")
    assert [words for words in wanted if words not in shown] == []
    assert ("| suite |" in shown, "| suite | passed |" in folded) == (False, True)
    assert ("| skipped |" in folded, "mobile app" in shown + folded) == (False, False)


@pytest.mark.parametrize(("view", "diff"), [("markdown", "diff --git"), ("page", 'id="change"')])
def test_the_diff_comes_before_the_traceback(view, diff, tmp_path):
    text = VIEWS[view](report_data(), tmp_path)
    assert text.index(diff) < text.index("ZeroDivisionError")
