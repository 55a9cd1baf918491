import shutil
from pathlib import Path

import pytest

from tests.support.jobs import ISSUE
from tests.support.repos import Repo, write


def refusal(user, *arguments):
    done = user.run(*arguments, "--json")
    assert done.code == 2
    assert user.ask("list")["jobs"] == []
    return done.json["error"]["reasonCode"], done.json["error"]["message"]


def test_a_repository_without_a_commit_or_a_runner_is_refused(user, tmp_path):
    repo = Repo(tmp_path / "new")
    assert refusal(user, "start", ISSUE, "--source-path", repo.path)[0] == "no_commit"
    repo.commit({"notes.txt": "hello"})
    assert refusal(user, "start", ISSUE, "--source-path", repo.path)[0] == "no_test_runner"
    shutil.rmtree(repo.path / ".git")
    assert refusal(user, "verify", "--base", "main", "--source-path", repo.path)[0] == "no_repository"


def test_uncommitted_changes_are_named(user):
    write(user.repo.path, {"stats.py": "edited"})

    code, message = refusal(user, "start", ISSUE)

    assert (code, "stats.py" in message, "--ignore-dirty" in message) == ("dirty_source", True, True)
    assert "autofix next" in user.at_terminal("start", ISSUE, typing="y\n").out
    assert user.ask("start", ISSUE, "--ignore-dirty")["jobId"]
    assert Path("stats.py").read_text() == "edited"


@pytest.mark.parametrize(
    ("content", "code"),
    [(b" \r\n", "empty_issue"), (b"x" * 1_100_000, "file_too_large"), (b"caf\xe9", "not_text")],
    ids=["empty", "large", "latin-1"],
)
def test_an_unusable_issue_is_refused(user, tmp_path, content, code):
    (tmp_path / "issue.md").write_bytes(content)
    assert refusal(user, "start", "--issue-file", tmp_path / "issue.md")[0] == code


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_issue_reads_the_same_however_it_was_saved(user, tmp_path, encoding):
    (tmp_path / "my issue.md").write_bytes("# 平均值 crashes\r\n\r\nmean([])\r\n".encode(encoding))
    job = user.ask("start", "--issue-file", tmp_path / "my issue.md")["jobId"]
    assert user.ask("status", "--job", job)["title"] == "平均值 crashes"


def test_a_broken_config_is_refused_with_its_line(user):
    user.repo.commit({".autofix.yml": "version: 1\npolcy: {}\n"})
    assert refusal(user, "start", ISSUE)[1] == ".autofix.yml, line 2: unknown key polcy. Did you mean policy?"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (("fix", ISSUE, "--agent-command", "no-such-program"), "command_not_found"),
        (("start", ISSUE, "--timeout", "soon"), "usage"),
        (("start", ISSUE, "--sandbox", "jail"), "unknown_sandbox"),
        (("start", "--colour"), "usage"),
        (("verify", "--base", "trunk"), "unknown_revision"),
        (("verify", "--base", "main"), "no_change"),
        (("status",), "no_job"),
        (("status", "--job", "../x"), "unknown_job"),
    ],
)
def test_bad_usage_exits_2(user, arguments, code):
    assert refusal(user, *arguments)[0] == code
