"""Flaky tests, on a real runner. A script decides which runs fail, so that these tests do not depend on chance."""

import pytest

from autofix.config.settings import Commands, Settings
from autofix.contracts.gates import GateStatus
from autofix.proof.case import Case
from autofix.proof.chance import FailureCounts, sounds_intermittent
from autofix.proof.gates import green, suite
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo

# Each test has a file under code/ with one letter for each run: F fails and p passes. The letters repeat.
RUNNER = """
echo '<testsuite>' > report.xml
for test in tests/*_test.txt; do
  name=$(basename $test _test.txt)
  failure=$(awk -v run=$(cat run) '{ print substr($0, run % length($0) + 1, 1) }' code/$name)
  [ $failure = F ] && failure='<failure type="AssertionError" message="wrong"/>' || failure=
  echo "<testcase classname='all' name='$name' file='$test'>$failure</testcase>" >> report.xml
done
echo '</testsuite>' >> report.xml
"""
SETTINGS = Settings(commands={"junit": Commands(setup=("true",), test=("sh", "test.sh"), report="report.xml")})


@pytest.fixture
def case(tmp_path, monkeypatch):
    def make(base, change, issue=None):
        files = {"test.sh": RUNNER, "code/steady": "p\n", "tests/steady_test.txt": ""}
        lab = open_lab(Repo(tmp_path / "repo", files | base).path, SETTINGS)
        execute, runs = lab.execute, {}

        def numbered(tree, work, title):
            def with_its_number(checkout):
                (checkout.tree / "run").write_text(str(runs.setdefault(tree, 0)))
                runs[tree] += 1
                return work(checkout)

            return execute(tree, with_its_number, title)

        monkeypatch.setattr(lab, "execute", numbered)
        return Case(lab, tree_with(lab, change), issue=issue)

    return make


@pytest.mark.parametrize(
    ("on_base", "with_change", "status", "reason"),
    [
        ("p", "Fp", GateStatus.FAILED, "new_failure"),
        pytest.param("p", "F" + "p" * 99, GateStatus.PASSED, None, id="once"),
        pytest.param("p", "FppppF" + "p" * 99, GateStatus.REVIEW, "flaky_test", id="twice"),
        pytest.param("p", "F" + "p" * 20 + "pF" * 40, GateStatus.FAILED, "new_failure", id="only in the suite"),
        ("pF", "Fp", GateStatus.PASSED, None),
        ("F", "F", GateStatus.PASSED, None),
    ],
)
def test_a_failure_is_excused_only_if_the_base_has_it_too(case, on_base, with_change, status, reason):
    base = {"tests/old_test.txt": "", "code/old": f"{on_base}\n"}
    judgement = suite.judge(case(base, {"code/old": f"{with_change}\n", "code/other": "p\n"}))
    assert (judgement.status, judgement.reason_code) == (status, reason)
    assert any("old" in sentence for sentence in judgement.evidence.not_checked) == (status is GateStatus.PASSED)


@pytest.mark.parametrize(
    ("without_fix", "with_fix", "issue", "reason"),
    [
        ("Fp", "p", None, None),
        ("Fp", "pppF", None, "still_red"),
        ("FFp", "pppF", "It is sometimes wrong.", "still_red"),
        ("pFF", "p", "It is sometimes wrong.", None),
        ("FpF" + "p" * 99, "p", None, "flaky_test"),
    ],
)
def test_the_fix_of_a_flaky_bug_is_told_from_luck(case, without_fix, with_fix, issue, reason):
    change = {"tests/new_test.txt": "", "code/new": f"{with_fix}\n"}
    judgement = green.judge(case({"code/new": f"{without_fix}\n"}, change, issue))
    assert judgement.reason_code == reason


@pytest.mark.parametrize(
    ("runs", "suspect", "other", "differs"), [(5, 5, 0, True), (4, 4, 0, False), (20, 10, 1, True), (20, 10, 4, False)]
)
def test_rates_are_told_apart_by_fishers_exact_test(runs, suspect, other, differs):
    assert FailureCounts(runs, suspect, other).suspect_fails_more == differs


def test_only_whole_words_make_a_report_sound_intermittent():
    assert sounds_intermittent("A race in ready()")
    assert not sounds_intermittent("The traceback shows a brace")
