"""`autofix mcp` as a process, driven by the client of the MCP SDK."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from tests.support.clients.project import CHANGES, ISSUE, PROJECT
from tests.support.repos import Repo, write

pytestmark = pytest.mark.slow


class Chat:
    def __init__(self, portal, client):
        self._portal = portal
        self._client = client

    def result(self, tool, **arguments):
        return self._portal.call(self._client.call_tool, tool, arguments)

    def call(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def next(self, job):
        while (action := self.call("next", job_id=job)).get("reasonCode") == "busy":
            pass
        return action

    def work_through(self, job):
        while (action := self.next(job))["kind"] == "agent_required":
            task = action["task"]
            write(Path(task["worktreePath"]), CHANGES[task["kind"]])
            self.call("agent_complete", job_id=job, task_id=task["taskId"], summary="Done")
        return action


class Person:
    def __init__(self, *answers):
        self.answers = list(answers)
        self.asked = []

    async def answer(self, _, question):
        self.asked.append(question.message)
        answer = self.answers.pop(0)
        return ElicitResult(action="decline") if answer is None else ElicitResult(action="accept", content=answer)


@contextmanager
def connected(*options, person=None, mode="auto"):
    server = StdioServerParameters(command=sys.executable, args=["-m", "autofix", "mcp", *options], env={**os.environ})
    client = Client(server, mode=mode, elicitation_callback=person and person.answer)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Chat(portal, client)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "project", PROJECT)


def test_a_job_outlasts_the_wait_for_one_call(repo):
    with connected("--wait=0.05") as chat:
        job = chat.call("start", issue=ISSUE, source_path=str(repo.path))["jobId"]
        assert chat.call("next", job_id=job)["reasonCode"] == "busy"
        assert Path(chat.next(job)["task"]["worktreePath"]).is_relative_to(repo.path)
        assert repo.git("status", "--porcelain") == ""
        assert chat.work_through(job)["verdict"] == "proven"
        assert "+module.exports" in chat.call("diff", job_id=job)["diff"]
        assert not (repo.path / ".autofix-work").exists()

        chat.call("revise", job_id=job, feedback="Add a comment.")
        task = chat.next(job)["task"]
        assert "Add a comment." in task["instructions"]
        assert "Math.max" in Path(task["worktreePath"], "mean.js").read_text()
        assert "not_blocked" in chat.result("retry", job_id=job).content[0].text
        assert chat.call("cancel", job_id=job)["stage"] == "cancelled"

        for tool, arguments, reason in [
            ("status", {"job_id": "nothing"}, "unknown_job"),
            ("approve", {"job_id": "nothing"}, "unknown_job"),
            ("start", {"issue": ISSUE, "source_path": "."}, "no_source"),
            ("start", {"issue": " ", "source_path": str(repo.path)}, "empty_issue"),
        ]:
            refusal = chat.result(tool, **arguments)
            assert (refusal.is_error, reason in refusal.content[0].text) == (True, True)


def test_work_in_place_is_checked_in_one_call(repo):
    write(repo.path, CHANGES["reproduce"] | CHANGES["repair"])
    with connected() as chat:
        answer = chat.call("verify", source_path=str(repo.path), issue=ISSUE, no_challenge=True)
    assert (answer["kind"], answer["verdict"]) == ("completed", "tested")


def test_only_a_person_accepts_a_review_point(repo):
    with connected() as chat:
        job = chat.call("start", issue=ISSUE, source_path=str(repo.path), no_test=True)["jobId"]
        end = chat.work_through(job)
        assert end["verdict"] == "needs_review"
        unasked = chat.call("approve", job_id=job, answer={"approve": True})
        assert (unasked["approved"], unasked["message"].endswith(f"autofix approve --job {job}")) == (False, True)
    before = json.loads(Path(end["proofPath"]).read_text())

    person = Person(None, {"approve": False}, {"approve": True})
    with connected(person=person, mode="legacy") as chat:
        assert [chat.call("approve", job_id=job)["approved"] for _ in range(2)] == [False, False]
    with connected(person=person) as chat:
        assert chat.call("approve", job_id=job)["approved"]
        assert "nothing_to_approve" in chat.result("approve", job_id=job).content[0].text
    assert all("Math.max" in question for question in person.asked)
    assert json.loads(Path(end["proofPath"]).read_text()) != before


def test_from_an_issue_to_a_draft_on_gitea(gitea, home, tmp_path, monkeypatch):
    repository = gitea.add_repository(PROJECT)
    number = gitea.add_issue(repository, *ISSUE.split("\n\n"))
    subprocess.run(["git", "clone", "--quiet", repository.url, tmp_path / "clone"], check=True)
    write(home.config_file.parent, {home.config_file.name: f'forges: {{"{gitea.site.url}": gitea}}'})
    gitea.sign_in(monkeypatch)
    person = Person(None, {"approve": True})
    with connected(person=person) as chat:
        job = chat.call("start", issue=f"#{number}", source_path=str(tmp_path / "clone"))["jobId"]
        waiting = chat.work_through(job)
        assert (waiting["kind"], waiting["gate"]) == ("approval_required", "publish")
        assert not chat.call("approve", job_id=job)["approved"]
        assert (chat.next(job), gitea.pulls(repository)) == (waiting, [])
        assert chat.call("approve", job_id=job)["approved"]
        end = chat.next(job)
    [pull] = gitea.pulls(repository)
    assert (end["verdict"], end["pullRequestUrl"]) == ("proven", pull["html_url"])
    assert (pull["draft"], pull["head"]["sha"]) == (True, end["finalCommit"])
    assert all(words in person.asked[-1] for words in (repository.path, "Math.max", waiting["fingerprint"]))
