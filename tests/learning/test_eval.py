"""`eval` on real git, node:test and the sandbox. Only the agent is scripted."""

import json
from pathlib import Path

import pytest

from tests.support import history, tools
from tests.support.history import FIXED, HIDDEN_TITLE, PARTLY_FIXED, node_test
from tests.support.model_server import ModelServer, Refusal


@pytest.fixture
def repo(user):
    tools.need("node")
    history.start(user.repo)
    return user.repo


def test_mining_keeps_only_commits_whose_tests_go_from_red_to_green(user, repo):
    fixed = history.fix(repo, "alpha")
    repo.commit({"README.md": "Sizes.\n"})
    repo.commit({"test/more.test.js": node_test("bravo", "keeps one", 1, 1)})
    repo.commit({"golf.js": FIXED, "test/golf.test.js": node_test("golf", "is new", -1, 1)})
    repo.commit({"bravo.js": PARTLY_FIXED, "test/bravo.test.js": node_test("bravo", "stays red", -1.5, 1.5)})

    found = user.ask("eval", "--list", "--depth", 5)
    assert found["cases"] == [{"id": fixed[:10], "title": "Never give a negative size from alpha()", "hiddenTests": 1}]
    assert found["passedOver"] == {
        "its tests fail with it too": 1,
        "its tests need a new name or do not load": 1,
        "changes no code": 1,
        "changes no test": 1,
    }


def test_without_a_case_it_says_why(user):
    error = user.ask("eval", "--list")["error"]
    assert error["reasonCode"] == "no_cases"
    assert "has no parent (1)" in error["message"]


@pytest.mark.slow
def test_an_agent_cannot_reach_the_fix_and_a_partial_one_is_unsolved(user, repo, home, tmp_path):
    fixed = history.fix(repo, "alpha")
    repo.git("tag", "v1")
    repo.git("worktree", "add", "--detach", str(tmp_path / "other checkout"))
    places = [str(repo.path), str(tmp_path / "other checkout"), str(home.jobs), str(home.cache)]
    look = (
        "import subprocess\n"
        f"later = subprocess.run(['git', 'cat-file', '-e', {fixed!r}], capture_output=True).returncode == 0\n"
        f"files = [file for place in {places!r} for _, _, names in os.walk(place) for file in names]\n"
        "turn['summary'] = json.dumps([later, files])"
    )
    reproduce = {"files": {"test/new.test.js": node_test("alpha", "drops the sign", -3, 3)}, "python": look}
    agent = user.agent(reproduce=[reproduce], repair=[{"files": {"alpha.js": PARTLY_FIXED}}])

    [score] = user.ask("eval", *agent, "--limit", 1)["scores"]
    [trial] = score["trials"]
    assert (score["solved"], score["judged"], trial["reasonCode"]) == (0, 1, "hidden_tests_failed")
    assert user.ask("status", "--job", trial["jobId"])["verdict"] == "rejected"
    assert "[false, []]" in user.run("log", "--job", trial["jobId"]).out
    assert len(user.tasks()) == 2
    assert all(HIDDEN_TITLE not in json.dumps(task) and "Signed-off" not in task["stdin"] for task in user.tasks())
    assert not Path(user.tasks()[0]["worktreePath"]).exists()


@pytest.mark.slow
def test_a_past_job_is_a_case_and_an_outage_blames_nobody(user, repo, home):
    with ModelServer(aside=history.solver(lambda *_: FIXED)) as server:
        job = user.ask("fix", "A negative size from alpha()", *history.on(server), "--no-publish")
        rival = {"command": ["sh", "-c", "exit 1"], "challenge": False}
        home.config_file.write_text(json.dumps({"presets": {"crashing": rival}}))
        command = ("eval", "--from", "jobs", *history.on(server), "--against", "crashing")
        assert user.ask(*command, "--budget", 1)["error"]["reasonCode"] == "budget_spent"

        working, server.aside = server.aside, lambda _: Refusal(401, "No such key")
        assert user.ask(*command)["error"]["reasonCode"] == "model_unauthorized"
        server.aside = working
        shown = user.run(*command)
    assert shown.code == 0
    assert f"✓ ✗ {job['jobId']}" in shown.out
    assert "1 of 1: 100% (95% interval 21% to 100%)" in shown.out
    assert "builtin scripted: won 0, lost 1; within noise" in shown.out
    assert len(user.ask("list")["jobs"]) == 3  # the job that met the outage went on
