from pathlib import Path

from tests.support.jobs import BUGGY, FIXED, ISSUE, NEW_TEST, REPAIR
from tests.support.tools import need

PARTIAL = BUGGY.replace(":\n", ":\n    if isinstance(numbers, list) and not numbers:\n        return 0\n")
BLIND = """from stats import mean


def test_an_empty_tuple():
    private_detail = ()
    assert mean(private_detail) == 0


def test_a_guess():
    from stats import median
"""
CHALLENGE = {"files": {"tests/test_blind.py": BLIND}}
LIST_ALL = "script.with_name(task['kind']).write_text(' '.join(p.name for p in Path({!r}).rglob('*.py')))"


def gate(user, job):
    return next(gate for gate in user.ask("status", "--job", job)["gates"] if gate["name"] == "challenge")


def test_a_partial_fix_gets_the_symptom_and_not_the_source(user, home, tmp_path):
    need("bwrap")  # Landlock hides what files hold, and not their names
    look = {"python": LIST_ALL.format(str(home.workspaces))}

    action = user.fix(challenge=[CHALLENGE | look], repair=[{"files": {"stats.py": PARTIAL}}, REPAIR | look]).json

    assert (action["verdict"], gate(user, action["jobId"])["status"]) == ("proven", "passed")
    second = user.tasks("repair")[1]["instructions"]
    assert ("test_an_empty_tuple: ZeroDivisionError" in second, "private_detail" in second) == (True, False)
    assert "test_a_guess" not in second
    seen = {kind: (tmp_path / kind).read_text().split() for kind in ("challenge", "repair")}
    assert ("test_blind.py" in seen["challenge"], "test_empty.py" in seen["challenge"]) == (True, False)
    assert ("test_blind.py" in seen["repair"], "test_empty.py" in seen["repair"]) == (False, True)
    assert "test_blind" not in user.repo.git("ls-tree", "-r", action["branch"])


def test_a_failure_that_persists_needs_review(user):
    wrong = {"files": {"tests/test_blind.py": BLIND.replace("== 0", "is None")}}

    done = user.fix(challenge=[wrong], repair=[REPAIR, {"status": "gave_up", "summary": "The report says 0."}])

    assert (done.code, gate(user, done.json["jobId"])["reasonCode"]) == (4, "challenge_failed")
    assert user.repo.git("log", "-1", "--format=%B", done.json["branch"]) == REPAIR["summary"]
    assert "The report says 0." in Path(done.json["reportPath"]).read_text()


def test_the_challenger_of_a_branch_cannot_see_it(user, tmp_path):
    need("bwrap")  # Landlock hides what files hold, and not their names
    user.repo.git("switch", "--create", "fix")
    user.repo.commit({"stats.py": FIXED, "tests/test_empty.py": NEW_TEST})
    (tmp_path / "issue.md").write_text(ISSUE)
    agent = user.agent(challenge=[CHALLENGE | {"python": LIST_ALL.format(str(user.repo.path))}])

    answer = user.ask("verify", "--base", "main", "--issue-file", tmp_path / "issue.md", *agent)

    assert (answer["verdict"], gate(user, answer["jobId"])["status"]) == ("proven", "passed")
    assert (tmp_path / "challenge").read_text() == ""
