"""From an issue's URL to a reviewed draft, on a real Gitea. Only the model is scripted."""

import os
import re
import shutil
import signal

import pytest

from tests.flows.publishing.world import AGENT, PROJECT, Terminal, sign_in

pytestmark = pytest.mark.slow

WATCHED_GIT = """#!/bin/sh
echo "$@" >> {folder}/argv.log
{git} "$@" || exit
case " $* " in *" push "*) if rm {folder}/kill-after-push 2>/dev/null; then kill -9 $PPID; fi; esac
"""


def test_from_an_issue_to_a_third_commit(gitea, home, tmp_path, monkeypatch):
    repository = gitea.add_repository(PROJECT, private=True)
    route, token = f"/repos/{repository.path}", gitea.tokens["maintainer"]
    issue = gitea.add_issue(repository, "Totals miss an item, @reviewer", "total([2, 3]) gives 2.")
    gitea.attach(repository, issue, "run.log", f"signed in with {token}".encode())
    (tmp_path / "git").write_text(WATCHED_GIT.format(folder=tmp_path, git=shutil.which("git")))
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    sign_in(monkeypatch, gitea)
    terminal = Terminal(tmp_path)

    asked = terminal.run("fix", f"{repository.url}/issues/{issue}", *AGENT, "--yes", typed="gitea\nn\n")
    assert (asked["kind"], asked["gate"], terminal.exit_code) == ("approval_required", "publish", 4), terminal.screen
    assert "+    return sum(items)" in terminal.screen
    job = ("--job", asked["jobId"])
    assert terminal.run("approve", *job)["error"]["reasonCode"] == "person_required"
    assert len(gitea.api("GET", f"{route}/branches")) == 1

    (tmp_path / "kill-after-push").touch()
    terminal.run("approve", *job, typed="y\n")
    assert (terminal.exit_code, gitea.pulls(repository)) == (-signal.SIGKILL, [])
    first = terminal.run("resume", *job)
    assert terminal.run("publish", *job) == first
    [pull] = gitea.pulls(repository)
    assert (first["verdict"], first["pullRequestUrl"]) == ("proven", pull["html_url"])
    assert (pull["draft"], pull["head"]["sha"], pull["head"]["ref"]) == (True, first["finalCommit"], first["branch"])
    assert re.search("## Description.*A slice dropped it.*I read.*autofix verify --base", pull["body"], re.S)
    assert re.findall(r"@\w+|\w+ #\d+|^\W*/\w+", pull["title"] + pull["body"], re.M) == [f"Fixes #{issue}"]

    assert (terminal.run("ci", *job)["state"], terminal.exit_code) == ("absent", 3)
    gitea.set_check(repository, first["finalCommit"], "lint", "failed", f"no docstring (as {token})")
    gitea.api("PATCH", f"{route}/pulls/{pull['number']}", body=pull["body"].replace("[ ]", "[x]"))
    assert (terminal.run("ci", "--wait", *job)["state"], terminal.exit_code) == ("failed", 1)
    second = terminal.run("resume", "--from-ci", *job)
    assert terminal.run("ci", *job)["state"] == "absent"

    gitea.add_review_comment(repository, pull["number"], "name this better", "reviewer", "prices.py", 4)
    third = terminal.run("resume", "--from-review", *job)
    assert terminal.run("resume", "--from-review", *job)["error"]["reasonCode"] == "nothing_new"
    gitea.set_check(repository, third["finalCommit"], "lint", "passed")
    assert (terminal.run("ci", *job)["state"], terminal.exit_code) == ("passed", 0)

    [pull] = gitea.pulls(repository)
    commits = gitea.api("GET", f"{route}/commits?sha={first['branch']}")
    assert [commit["sha"] for commit in commits[:3]] == [each["finalCommit"] for each in (third, second, first)]
    assert pull["draft"]
    assert "[x] I read" in pull["body"]
    assert f"--head {third['finalCommit']}" in pull["body"]
    status = terminal.run("status", *job)
    assert (status["sourceKind"], status["publicationStatus"], status["stage"]) == ("remote", "published", "published")

    [attachment] = home.jobs.glob("*/attachments/*")
    assert attachment.read_text() == "signed in with [redacted]"
    written = [path for folder in (home.root.parent, tmp_path) for path in folder.rglob("*") if path.is_file()]
    assert [path for path in written if not path.is_symlink() and token.encode() in path.read_bytes()] == []
    assert token not in terminal.shown + pull["body"]


def test_a_strangers_pull_request_is_checked_and_taken_over(gitea, home, tmp_path, monkeypatch):
    repository = gitea.add_repository(PROJECT)
    route = f"/repos/{repository.path}"
    fork = repository.model_copy(update={"path": gitea.api("POST", f"{route}/forks", "outsider")["full_name"]})
    change = {
        "prices.py": PROJECT["prices.py"].replace("[:-1]", ""),
        "test_more.py": "from prices import total\n\n\ndef test_two():\n    assert total([2, 3]) == 5\n",
    }
    theirs = gitea.commit(fork, change, new_branch="mine")
    wish = {"title": "Count all", "head": "outsider:mine", "base": "main"}
    pull = gitea.api("POST", f"{route}/pulls", "outsider", body="In my words.", **wish)
    gitea.api("PATCH", f"{route}/pulls/{pull['number']}", "outsider", allow_maintainer_edit=True)
    home.root.mkdir()
    home.config_file.write_text(f"forges: {{'{gitea.site.url}': gitea}}\npublish_to: ['{repository.url}']\n")
    sign_in(monkeypatch, gitea)
    terminal = Terminal(tmp_path)

    assert terminal.run("verify", pull["html_url"])["verdict"] == "proven"
    adopted = terminal.run("checkout-pr", pull["html_url"], *AGENT)
    assert (adopted["finalCommit"], adopted["pullRequestUrl"]) == (theirs, pull["html_url"])
    gitea.add_comment(repository, pull["number"], "name this better")
    done = terminal.run("resume", "--from-review", "--yes", "--job", adopted["jobId"])

    [pull] = gitea.pulls(repository)
    assert (pull["head"]["sha"], pull["body"]) == (done["finalCommit"], "In my words.")
    assert gitea.api("GET", f"/repos/{fork.path}/git/commits/{done['finalCommit']}")["parents"][0]["sha"] == theirs
