"""`autofix fix` on several issues of a real Gitea. Only the agent is scripted."""

import shlex

import pytest

from autofix.agents.command import CommandAgent
from autofix.contracts.tasks import Usage
from tests.support import backlog


@pytest.mark.parametrize(
    ("words", "advice"), [(("mean", "crashes"), "quotes"), (("1", "2", "--test", "a"), "on its own")]
)
def test_what_is_no_backlog_is_refused(user, words, advice):
    refused = user.run("fix", *words, *user.agent())
    assert (refused.code, advice in refused.err) == (2, True)


@pytest.mark.slow
def test_a_backlog_stops_at_its_budget_and_goes_on_when_run_again(gitea, user, home, tmp_path, monkeypatch):
    repository = gitea.add_repository(backlog.project(4))
    for bug in (1, 2, 3, 4):
        gitea.add_label(repository, gitea.add_issue(repository, *backlog.issue(bug)), "bug" if bug < 4 else "idea")
    gitea.add_branch(repository, "theirs")
    wish = {"title": "Mine", "body": "Closes #3", "head": "theirs", "base": "main"}
    theirs = gitea.api("POST", f"/repos/{repository.path}/pulls", **wish)["html_url"]
    home.root.mkdir()
    home.config_file.write_text(f"forges: {{'{gitea.site.url}': gitea}}\npublish_to: ['{repository.url}']\n")
    gitea.sign_in(monkeypatch)
    work = CommandAgent.work

    def for_a_dollar(agent, assignment):
        assignment.on_usage(Usage(cost_usd=1))
        return work(agent, assignment)

    monkeypatch.setattr(CommandAgent, "work", for_a_dollar)
    agent = ("--no-challenge", "--agent-command", shlex.join(backlog.agent_command(tmp_path)))
    command = ("fix", "--label", "bug", "--repo-url", repository.url, "--yes", *agent)

    (tmp_path / "hold-1").touch()
    first = user.run(*command, "--jobs", "1", "--max-cost", "2", "--json")
    outcomes = [(row["outcome"], bool(row["job"])) for row in first.json["issues"]]
    assert outcomes == [("budget_spent", True), ("budget_spent", False), ("has_pull_request", False)]
    assert (first.code, first.json["costUsd"], first.json["issues"][2]["pullRequestUrl"]) == (3, 2, theirs)

    (tmp_path / "hold-1").unlink()
    second = user.run(*command)
    print(second.err, second.out)
    assert (second.code, second.out.count("tested")) == (0, 2)
    assert "3 issues: 2 worked on, 1 skipped, $3.00 spent" in second.out
    assert [task["bug"] for task in backlog.tasks(tmp_path) if task["kind"] == "reproduce"] == [1, 2]

    third = user.run(*command, "99", "#1", "--json").json
    outcomes = [(row["outcome"], row["skipped"]) for row in third["issues"]]
    assert outcomes == [("forge_not_found", True), ("tested", True), ("tested", True), ("has_pull_request", True)]
    assert (len(list(home.jobs.iterdir())), len(gitea.pulls(repository))) == (2, 3)
