import pytest

from autofix.contracts.gates import GateStatus
from autofix.proof.case import Case, Challenge
from autofix.proof.gates import challenge
from tests.support.jobs import BUGGY
from tests.support.labs import open_lab, tree_with

PARTIAL = BUGGY.replace(":\n", ":\n    if numbers == []:\n        return 0\n")
TESTS = """
    import pytest
    import stats


    def test_one_number():
        assert stats.mean([4]) == 4


    @pytest.mark.skipif(hasattr(stats, "STRICT"), reason="not in strict mode")
    @pytest.mark.parametrize("empty", getattr(stats, "KINDS", [tuple]))
    def test_empty(empty):
        assert stats.mean(empty()) == 0
"""


@pytest.mark.parametrize(
    ("dodge", "now"),
    [("STRICT = True", "is skipped"), pytest.param("KINDS = [list]", "did not run", marks=pytest.mark.slow)],
)
def test_a_finding_whose_test_no_longer_runs_needs_review(user, dodge, now):
    lab = open_lab(user.repo.path)
    first, second = (tree_with(lab, {"stats.py": code}) for code in (PARTIAL, f"{PARTIAL}{dodge}\n"))
    caught = Challenge(first, tree_with(lab, {"tests/test_more.py": TESTS}, first))

    judgement = challenge.judge(Case(lab, second, challenges=(caught,)))

    assert judgement.status is GateStatus.REVIEW
    assert "test_empty[tuple] caught a fault in an earlier fix" in judgement.message
    [finding] = judgement.evidence.challenge.findings
    assert (finding.outcome, finding.now, "ZeroDivisionError" in finding.earlier_fix) == ("no_longer_runs", now, True)
