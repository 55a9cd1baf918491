"""From an issue's URL to a reviewed draft, on a real Gitea. Only the model is scripted."""

import os
import re
import shutil
import signal

import pytest

from tests.support.gitea import eventually
from tests.support.jobs import FIXED, PROJECT, REPAIR, REPRODUCE

pytestmark = pytest.mark.slow

TEMPLATE = {".gitea/PULL_REQUEST_TEMPLATE.md": "## Description\n\n## Checklist\n- [ ] I read the guide\n"}
FIRST = REPAIR | {"summary": f"{REPAIR['summary']} Thanks @reviewer, closes #7.\n/merge"}
DOCUMENTED = {"files": {"stats.py": f'"""Statistics."""\n\n\n{FIXED}'}, "summary": "Add a docstring"}
RENAMED = {"files": {"stats.py": FIXED.replace("numbers", "values")}, "summary": "Name the values"}
WATCHED_GIT = """#!/bin/sh
echo "$@" >> {folder}/argv.log
case " $* " in *" push "*) ;; *) exec {git} "$@" ;; esac
{git} "$@" || exit
if rm {folder}/kill-after-push 2>/dev/null; then kill -9 $PPID; fi
"""


def test_from_an_issue_to_a_third_commit(gitea, user, home, tmp_path, monkeypatch):
    repository = gitea.add_repository(PROJECT | TEMPLATE, private=True)
    route, token = f"/repos/{repository.path}", gitea.tokens["maintainer"]
    issue = gitea.add_issue(repository, "mean() crashes, @reviewer", "mean([]) should return 0.")
    gitea.attach(repository, issue, "run.log", f"signed in with {token}".encode())
    (tmp_path / "git").write_text(WATCHED_GIT.format(folder=tmp_path, git=shutil.which("git")))
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    gitea.sign_in(monkeypatch)
    agent, shown = user.agent(repair=[FIRST, DOCUMENTED, RENAMED]), []

    def run(*words):
        shown.append(user.run(*words, "--job", job, "--json"))
        return shown[-1]

    asked = user.at_terminal("fix", f"{repository.url}/issues/{issue}", *agent, "--yes", typing="gitea\nn\n")
    assert asked.code == 4, asked.out
    assert re.search(r"\+def test_empty.*Fixes #1.*Open a draft.*Publish\?", asked.out, re.S)
    [job] = (folder.name for folder in home.jobs.iterdir())
    assert run("approve").json["error"]["reasonCode"] == "person_required"
    assert len(gitea.api("GET", f"{route}/branches")) == 1

    (tmp_path / "kill-after-push").touch()
    killed = user.at_terminal("approve", "--job", job, typing="y\n")
    assert (killed.code, gitea.pulls(repository)) == (-signal.SIGKILL, [])
    first = run("resume").json
    assert run("publish").json == first
    [pull] = gitea.pulls(repository)
    assert (first["verdict"], first["pullRequestUrl"]) == ("tested", pull["html_url"])
    assert (pull["draft"], pull["head"]["sha"], pull["head"]["ref"]) == (True, first["finalCommit"], first["branch"])
    assert re.search("## Description.*It divided by zero.*I read.*autofix verify --base", pull["body"], re.S)
    assert re.findall(r"@\w+|\w+ #\d+|^[> ]*/\w+", pull["title"] + pull["body"], re.M) == [f"Fixes #{issue}"]

    assert (run("ci").json["state"], shown[-1].code) == ("absent", 3)
    gitea.set_check(repository, first["finalCommit"], "lint", "failed", f"no docstring (as {token})")
    gitea.api("PATCH", f"{route}/pulls/{pull['number']}", body=pull["body"].replace("[ ]", "[x]"))
    assert (run("ci", "--wait").json["state"], shown[-1].code) == ("failed", 1)
    second = run("resume", "--from-ci").json
    assert "no docstring (as [redacted])" in user.tasks()[-1]["instructions"]
    assert run("ci").json["state"] == "absent"

    gitea.add_review_comment(repository, pull["number"], "name this better", "reviewer", "stats.py", 4)
    third = run("resume", "--from-review").json
    assert "reviewer on stats.py, line 4:\nname this better" in user.tasks()[-1]["feedback"]
    assert run("resume", "--from-review").json["error"]["reasonCode"] == "nothing_new"
    gitea.set_check(repository, third["finalCommit"], "lint", "passed")
    assert (run("ci").json["state"], shown[-1].code) == ("passed", 0)

    [pull] = gitea.pulls(repository)
    commits = gitea.api("GET", f"{route}/commits?sha={first['branch']}")
    assert [commit["sha"] for commit in commits[:3]] == [each["finalCommit"] for each in (third, second, first)]
    assert pull["draft"]
    assert "[x] I read" in pull["body"]
    assert f"--head {third['finalCommit']}" in pull["body"]
    status = run("status").json
    assert (status["sourceKind"], status["publicationStatus"], status["stage"]) == ("remote", "published", "published")

    [attachment] = home.jobs.glob("*/attachments/*")
    assert attachment.read_text() == "signed in with [redacted]"
    folders = (home.root.parent, home.cache / "mirrors", tmp_path)
    written = [path for folder in folders for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    assert {"argv.log", "agent.tasks", "events.sqlite", "report.md", "config"} <= {path.name for path in written}
    assert [path for path in written if token.encode() in path.read_bytes()] == []
    assert token not in repr([asked, killed, shown, pull])


def test_a_strangers_pull_request_is_checked_and_taken_over(gitea, user, home, monkeypatch):
    repository = gitea.add_repository(PROJECT)
    route = f"/repos/{repository.path}"
    forked = gitea.api("POST", f"{route}/forks", "outsider", name="theirs")
    fork = repository.model_copy(update={"path": forked["full_name"]})
    theirs = gitea.commit(fork, REPRODUCE["files"] | REPAIR["files"], new_branch="mine")
    eventually(lambda: gitea.has_branch(fork, "mine"))
    wish = {"title": "Allow no numbers", "body": "In my words.", "head": "outsider:mine", "base": "main"}
    pull = gitea.api("POST", f"{route}/pulls", "outsider", **wish)
    gitea.api("PATCH", f"{route}/pulls/{pull['number']}", "outsider", allow_maintainer_edit=True)
    home.root.mkdir()
    home.config_file.write_text(f"forges: {{'{gitea.site.url}': gitea}}\npublish_to: ['{repository.url}']\n")
    gitea.sign_in(monkeypatch)

    checked = user.run("verify", pull["html_url"], "--json")
    assert checked.json.get("verdict") == "tested", checked
    adopted = user.ask("checkout-pr", pull["html_url"], *user.agent(repair=[RENAMED]))
    assert (adopted["finalCommit"], adopted["pullRequestUrl"]) == (theirs, pull["html_url"])
    gitea.add_comment(repository, pull["number"], "name this better")
    done = user.ask("resume", "--from-review", "--yes", "--job", adopted["jobId"])

    [pull] = gitea.pulls(repository)
    assert (pull["head"]["sha"], pull["body"]) == (done.get("finalCommit"), "In my words."), done
    assert gitea.api("GET", f"/repos/{fork.path}/git/commits/{done['finalCommit']}")["parents"][0]["sha"] == theirs
