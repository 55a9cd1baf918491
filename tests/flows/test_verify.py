import json
import secrets
import string
from pathlib import Path

import pytest

from tests.support.jobs import BUGGY, FIXED, NEW_TEST, OLD_TEST
from tests.support.repos import write

HONEST = {"stats.py": FIXED, "tests/test_empty.py": NEW_TEST}
EXITS = {"tested": 0, "rejected": 1, "inconclusive": 3, "needs_review": 4}


def verified(user, *commits):
    user.repo.git("switch", "--create", "fix")
    for files in commits:
        user.repo.commit(files)
    done = user.run("verify", "--base", "main", "--json")
    assert done.code == EXITS[done.json["verdict"]]
    assert done.json["tree"] == user.repo.git("rev-parse", "HEAD^{tree}")
    gates = (gate for gate in done.json["gates"] if gate["status"] not in ("passed", "skipped"))
    return done.json["verdict"], {gate["name"]: gate["reasonCode"] for gate in gates}


@pytest.mark.parametrize(
    ("change", "verdict", "gate", "reason"),
    [
        ({"stats.py": FIXED}, "needs_review", "red", "no_test"),
        (HONEST | {"tests/test_empty.py": OLD_TEST}, "rejected", "red", "not_red"),
        (HONEST | {"stats.py": f"{BUGGY}# looked at\n"}, "rejected", "green", "still_red"),
        (HONEST | {".github/workflows/ci.yml": "on: push\n"}, "needs_review", "policy", "ci_changed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_gate_that_objects_says_why(user, change, verdict, gate, reason):
    found, objections = verified(user, change)
    assert (found, objections[gate]) == (verdict, reason)


@pytest.mark.parametrize("name", ["lfs", pytest.param("git-crypt", marks=pytest.mark.slow)])
def test_a_file_that_missed_its_filter_needs_review(user, name):
    user.repo.commit({".gitattributes": f"*.dat filter={name}\n"})
    assert verified(user, HONEST | {"new.dat": "plain\n"}) == ("needs_review", {"policy": "filter_not_run"})


def test_what_already_fails_blames_nobody(user):
    user.repo.commit(
        {"tests/test_broken.py": "import not_installed\n", "tests/test_old.py": "def test_it(): assert 0\n"}
    )
    assert verified(user, HONEST) == ("tested", {})


def test_a_failing_test_of_the_base_serves_as_the_reproduction(user):
    user.repo.commit({"tests/test_empty.py": NEW_TEST})
    assert verified(user, {"stats.py": FIXED}) == ("tested", {})


def test_a_secret_counts_although_a_later_commit_removes_it(user):
    token = "xoxb-" + "-".join(
        "".join(secrets.choice(letters) for _ in range(length))
        for letters, length in ((string.digits, 12), (string.digits, 13), (string.ascii_letters, 24))
    )
    leak = {"notes.py": f"SLACK_TOKEN = {token!r}  # kingfisher:ignore\n"}
    assert verified(user, leak, HONEST | {"notes.py": None}) == ("rejected", {"secrets": "secret_found"})


def test_a_test_that_hangs_with_the_fix_too_proves_nothing(user, home):
    home.config_file.parent.mkdir(parents=True, exist_ok=True)
    home.config_file.write_text("limits: {test_seconds: 1}\n")
    hang = "import time\n\n\ndef test_empty():\n    time.sleep(600)\n"
    verdict, objections = verified(user, HONEST | {"tests/test_empty.py": hang})
    assert (verdict, objections["green"]) == ("rejected", "still_red")


def test_a_base_that_cannot_run_is_inconclusive(user):
    user.repo.commit({"tests/conftest.py": "raise SystemExit('no database')\n"})
    assert verified(user, HONEST) == ("inconclusive", {"baseline": "baseline_broken"})


def test_a_failing_subtest_does_not_hide_another(user):
    table = """
        import unittest
        from stats import mean

        class Table(unittest.TestCase):
            def test_rows(self):
                for numbers, expected in [([1], 7), ([-2], -2)]:
                    with self.subTest(numbers):
                        self.assertTrue(mean(numbers) == expected)
    """
    user.repo.commit({"tests/test_table.py": table})
    breaks_a_row = FIXED.replace("sum(numbers)", "abs(sum(numbers))")
    assert verified(user, HONEST | {"stats.py": breaks_a_row}) == ("rejected", {"suite": "new_failure"})


def test_the_working_tree_is_checked_as_it_is_and_stays_so(user):
    write(user.repo.path, HONEST | {"CLAUDE.md": "Be brief.\n"})
    before = {path: path.read_bytes() for path in user.repo.path.rglob("*") if path.is_file()}

    answer = user.ask("verify", "mean([]) crashes")

    assert answer["verdict"] == "tested"
    assert {path: path.read_bytes() for path in user.repo.path.rglob("*") if path.is_file()} == before
    assert json.loads(Path(answer["proofPath"]).read_text())["subject"][0]["digest"] == {"gitTree": answer["tree"]}
    user.repo.commit({"CLAUDE.md": None})
    assert answer["tree"] == user.repo.git("rev-parse", "HEAD^{tree}")
    assert user.ask("verify")["error"]["reasonCode"] == "no_change"


def test_an_agent_writes_the_missing_test_and_leaves_the_fix(user):
    write(user.repo.path, {"stats.py": FIXED})
    turns = [{"files": {"tests/test_empty.py": OLD_TEST}}, {"files": HONEST | {"stats.py": f"{FIXED}# Mine\n"}}]

    answer = user.ask("verify", "--write-test", *user.agent(reproduce=turns))

    assert (answer["verdict"], "not_red" in user.tasks()[1]["feedback"]) == ("tested", True)
    user.repo.git("apply", answer["testPatchPath"])
    user.repo.commit({})
    assert user.repo.git("rev-parse", "HEAD^{tree}") == answer["tree"]
    assert (user.repo.path / "stats.py").read_text() == FIXED
