import json
import shlex
import socket
from pathlib import Path

import pytest

from autofix.host.git import Git
from tests.support.jobs import BREAKS_OLD_TEST, FIXED, ISSUE, NEW_TEST
from tests.support.repos import write

NOTHING = {"files": [], "env": [], "ports": [], "registryEnv": [], "registryFiles": []}


def test_grants_are_added_shown_and_revoked(user, home, monkeypatch):
    write(user.repo.path, {"tests/.env.test": "A=1"})
    write(Path.home(), {".npmrc": ""})
    write(home.root, {"config.yml": "# mine\nsandbox: auto  # as ever\n"})
    monkeypatch.chdir("tests")
    options = ("--file", ".env.test", "--env", "DB_URL", "--port", 5432, "--port", 6379)
    for _ in range(2):
        answer = user.ask("config", "grant", *options, "--registry-env", "NPM_TOKEN", "--registry-file", "~/.npmrc")
    assert answer == user.ask("config")
    assert answer["grants"] == {
        "files": ["tests/.env.test"],
        "env": ["DB_URL"],
        "ports": [5432, 6379],
        "registryEnv": ["NPM_TOKEN"],
        "registryFiles": [".npmrc"],
    }
    assert "--env DB_URL  (not set in this shell)" in user.run("config").out
    assert user.ask("config", "--source-path", Path.home())["grants"] == NOTHING

    Path(".env.test").unlink()
    left = user.ask("config", "revoke", "--port", 5432, "--file", "tests/.env.test")["grants"]
    assert (left["ports"], left["files"], left["env"]) == ([6379], [], ["DB_URL"])
    assert user.ask("config", "revoke", "--all")["grants"] == NOTHING
    assert home.config_file.read_text().startswith("# mine\nsandbox: auto  # as ever\n")


def test_a_repository_is_the_same_however_it_is_spelled(user, home):
    write(home.root, {"config.yml": f"grants:\n  {user.repo.path}/: {{ports: ['5432'], env: }}\n"})
    assert user.ask("config", "grant", "--port", 5432, "--port", 80)["grants"]["ports"] == [5432, 80]
    assert user.ask("config", "revoke", "--port", 5432)["grants"]["ports"] == [80]
    user.run("config", "grant", "--repo-url", "https://git.example.com/a/b.git", "--port", 1)
    assert user.ask("config", "--repo-url", "https://git.example.com/a/b/")["grants"]["ports"] == [1]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("grant", "Say what to change"),
        ("revoke", "Say what to change"),
        ("--port 80", "Say what to change"),
        ("grant --port 70000", "65535"),
        ("grant --file stats.py", "is tracked"),
        ("grant --file tests", "is not a file"),
        ("grant --file ../outside", "is not among the files"),
        ("grant --file .git/config", "is not among the files"),
        ("grant --env DB_PASSWORD=hunter2", "name alone"),
        ("grant --env GITHUB_TOKEN", "--registry-env GITHUB_TOKEN"),
        ("grant --env HOME", "has its own"),
        ("grant --registry-file /etc/hosts", "not in your home"),
        ("grant --registry-file .netrc", "is not a file"),
        ("grant --repo-url https://git.example.com/a/b --file .env", "no checkout"),
        ("revoke --port 80", "--port 80 is not granted"),
    ],
)
def test_a_grant_that_cannot_work_is_refused(user, home, typed, cause):
    done = user.run("config", *typed.split())
    assert (done.code, home.config_file.exists()) == (2, False)
    assert cause in done.err
    assert "hunter2" not in done.err


def test_a_workspace_follows_the_grants_and_its_change_holds_no_granted_file(user):
    job = ("--job", user.ask("start", ISSUE)["jobId"])

    def workspace():
        while (action := user.ask("next", *job))["kind"] == "advanced":
            pass
        return Path(json.loads(Path(action["taskFile"]).read_bytes())["worktreePath"])

    write(workspace(), {"tests/test_empty.py": NEW_TEST})
    write(user.repo.path, {"local.ini": "mine"})
    user.run("config", "grant", "--file", "local.ini")
    user.run("resume", *job)
    assert (workspace() / "local.ini").read_text() == "mine"
    assert Git(workspace()).text("status", "--short") == "?? tests/test_empty.py"

    user.run("config", "revoke", "--all")
    user.run("resume", *job)
    assert not (workspace() / "local.ini").exists()
    assert (workspace() / "tests/test_empty.py").exists()


@pytest.mark.slow
def test_tests_that_the_sandbox_stops_make_a_change_inconclusive_until_the_offered_grant(user):
    with socket.create_server(("127.0.0.1", 0)) as service:
        port = service.getsockname()[1]
        fixture = (
            f"import socket, pytest\n@pytest.fixture\ndef db():\n    socket.create_connection(('127.0.0.1', {port}))"
        )
        user.repo.commit({"tests/conftest.py": fixture, "tests/test_db.py": "def test_db(db):\n    pass\n"})
        user.repo.git("switch", "--create", "fix")
        user.repo.commit({"stats.py": FIXED, "tests/test_empty.py": NEW_TEST.replace("empty()", "empty(db)")})
        stopped = user.ask("verify", "--base", "main")
        gates = {gate["name"]: gate for gate in stopped["gates"]}
        assert (stopped["verdict"], gates["red"]["reasonCode"]) == ("inconclusive", "grant_needed")
        first, *_, offer = gates["baseline"]["message"].splitlines()
        assert first == "1 test passed on the base; 1 already failed"

        user.repo.commit({"stats.py": BREAKS_OLD_TEST})
        assert user.ask("verify", "--base", "main")["verdict"] == "rejected"
        user.repo.commit({"stats.py": FIXED})
        user.run(*shlex.split(offer)[1:])
        assert user.ask("verify", "--base", "main")["verdict"] == "tested"
