import pytest

from autofix.proof.affected import affected_tests
from autofix.proof.case import Case
from tests.support.jobs import FIXED, NEW_TEST, PROJECT
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo

MORE = {
    "summary.py": "from stats import mean as average\n",
    "tests/test_summary.py": "import summary\n\n\ndef test_it():\n    assert summary.average([2]) == 2\n",
    "tests/test_apart.py": "def test_it():\n    assert 1 + 1 == 2\n",
}


@pytest.mark.parametrize(
    ("change", "files"),
    [
        ({"stats.py": FIXED, "README.md": "Words"}, ["tests/test_stats.py", "tests/test_summary.py"]),
        ({"summary.py": ""}, ["tests/test_summary.py"]),
        ({"tests/conftest.py": ""}, None),
        ({"data.json": "{}"}, None),
    ],
)
def test_a_change_reaches_the_tests_of_those_who_name_it(tmp_path, change, files):
    lab = open_lab(Repo(tmp_path / "repo", PROJECT | MORE).path)
    scope = affected_tests(Case(lab, tree_with(lab, change)))
    assert (scope and [ref.file for ref in scope]) == files


def test_the_proof_says_that_only_the_affected_tests_ran(user):
    user.repo.commit(MORE)
    action = user.fix("--suite", "affected", reproduce=[{"files": {"tests/test_empty.py": NEW_TEST}}]).json
    gates = {gate["name"]: gate["message"] for gate in user.ask("status", "--job", action["jobId"])["gates"]}
    assert action["verdict"] == "tested"
    assert gates["baseline"].startswith("2 tests passed on the base; only the 3 test files")
