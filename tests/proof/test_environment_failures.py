import pytest

from autofix.contracts.gates import GateStatus
from autofix.proof.case import Case
from autofix.proof.environment_failures import is_out_of_reach
from autofix.proof.gates import red
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ('connection to server at "127.0.0.1", port 5432 failed: Connection refused', True),
        ("Error 111 connecting to localhost:6379. Connection refused.", True),
        ("connect ECONNREFUSED 127.0.0.1:27017", True),
        ("getaddrinfo ENOTFOUND example.com", True),
        ("connect ECONNREFUSED 127.0.0.1:43211", False),  # the tests' own server, which a new package may have broken
        ("assert 5432 == 1", False),
    ],
)
def test_a_missing_host_or_database_is_told_from_other_failures(message, expected):
    assert is_out_of_reach(message) is expected


@pytest.mark.slow
def test_a_test_that_reads_a_submodule_which_the_checkout_lacks_rejects_nothing(tmp_path):
    modules = '[submodule "samples"]\npath = samples\nurl = ../samples\n'
    repo = Repo(tmp_path, {"app.py": "SIZE = 1\n", "tests/test_old.py": "def test_old(): pass", ".gitmodules": modules})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'a' * 40},samples")
    repo.git("commit", "--message", "Add the samples")
    lab = open_lab(repo.path)
    test = "import app\n\n\ndef test_size():\n    assert len(open('samples/a').read()) == app.SIZE\n"
    judgement = red.judge(Case(lab, tree_with(lab, {"app.py": "SIZE = 2\n", "tests/test_new.py": test})))
    assert (judgement.status, judgement.reason_code) == (GateStatus.ERROR, "tests_cannot_run")
    assert "lacks the submodule samples. Run `git submodule update" in judgement.message
