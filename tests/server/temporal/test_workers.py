"""A real Gitea, a real Temporal and real workers. Only the agent is scripted."""

import base64
import json
import os
import re
import shutil
import signal
from collections import Counter

import pytest

from tests.support import backlog
from tests.support.team import SECRET, TOKEN, Team

pytestmark = pytest.mark.slow

# The worst moment to die: the branch is on the forge, and its draft is not.
DYING_GIT = """#!/bin/sh
case " $* " in *" push "*) ;; *) exec {git} "$@" ;; esac
{git} "$@" || exit
echo "$@" > {folder}/last-push
kill -9 $PPID
"""


def test_five_issues_become_five_drafts_although_a_worker_and_the_server_die(gitea, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").write_text(DYING_GIT.format(folder=tmp_path, git=shutil.which("git")))
    (tmp_path / "bin" / "git").chmod(0o755)
    with Team(gitea, tmp_path, bugs=5) as team:
        team.start_temporal()
        options = ("--yes", "--worker-timeout", "30")
        server = team.serve(*options)
        doomed = team.worker("doomed", "--jobs", 1, PATH=f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
        survivor = team.worker(
            "survivor", "--jobs", 1, PRY_INTO=str(tmp_path / "storage" / "cards"), FSSPEC_S3_SECRET="a key"
        )
        team.wait_for(server, doomed, survivor)
        issues = [team.label(bug) for bug in range(1, 4)]
        team.until(lambda: 'result="started"} 3' in team.api.get("/metrics").text)

        server.kill()
        server.wait()
        team.wait_for(team.serve(*options))
        issues += [team.label(bug) for bug in range(4, 6)]
        for number in issues[:3]:
            gitea.api("DELETE", f"{team.route}/issues/{number}/labels")
            gitea.add_label(team.repository, number, "autofix")
        assert doomed.wait(600) == -signal.SIGKILL, team.logs()
        orphans = [folder.name for folder in (tmp_path / "doomed" / "jobs").iterdir()]
        shutil.rmtree(tmp_path / "doomed")
        team.until(lambda: len(team.published()) == 5, seconds=1800)

        pulls, jobs = team.pulls(), [team.job(summary["jobId"]) for summary in team.jobs()]
        assert sorted(int(re.search(r"Fixes #(\d+)", pull["body"])[1]) for pull in pulls) == issues
        assert {pull["draft"] for pull in pulls} == {True}
        assert {pull["head"]["sha"] for pull in pulls} == {job["status"]["finalCommit"] for job in jobs}
        assert [job["verdict"] for job in jobs] == ["tested"] * 5
        assert 'forge="gitea",result="repeated"} 3' in team.api.get("/metrics").text

        [pushed] = [job for job in jobs if job["status"]["finalCommit"] in (tmp_path / "last-push").read_text()]
        tasks = backlog.tasks(tmp_path)
        assert pushed["jobId"] in orphans
        assert Counter(task["kind"] for task in tasks if task["jobId"] == pushed["jobId"]) == {
            "reproduce": 1,
            "repair": 1,
        }
        assert [task for task in tasks if task["readable"] or "FSSPEC_S3_SECRET" in task["environment"]] == []

        history = history_of(team, pushed["jobId"])
        assert "TIMEOUT_TYPE_HEARTBEAT" in history
        private = (gitea.tokens["maintainer"], TOKEN, SECRET, "numbers", team.repository.path)
        assert [text for text in private if text in history] == []


def test_a_job_waits_for_a_worker_with_what_it_needs_and_an_approval_is_a_signal(gitea, tmp_path):
    with Team(gitea, tmp_path, bugs=2) as team:
        team.start_temporal()
        plain = team.worker("plain")
        team.wait_for(team.serve(), plain)

        def start(bug, needs):
            new_job = {"issue": "\n".join(backlog.issue(bug)), "repoUrl": team.repository.url, "needs": needs}
            return team.api.post("/api/jobs", json=new_job).raise_for_status().json()["jobId"]

        wanted, unwanted = start(1, "android"), start(2, "ios")
        team.until(lambda: all(job["stage"] for job in team.jobs()))
        team.api.post(f"/api/jobs/{unwanted}/cancel").raise_for_status()
        team.until(lambda: team.job(unwanted)["stage"] == "cancelled")
        assert (team.job(wanted)["state"], backlog.tasks(tmp_path)) == ("queued", [])

        team.wait_for(team.worker("with-a-phone", "--has", "android"))
        approval = team.until(lambda: team.job(wanted)["approval"])
        assert team.pulls() == []
        team.api.headers.clear()
        signed_in = team.api.post("/session", json={"token": TOKEN}).json()
        team.api.headers["X-CSRF-Token"] = signed_in["csrfToken"]
        team.api.post(f"/api/jobs/{wanted}/approve", json={"fingerprint": approval["fingerprint"]}).raise_for_status()
        team.until(lambda: team.job(wanted)["stage"] == "published")

        assert (len(team.pulls()), f"{wanted}: taken" in (tmp_path / "plain.log").read_text()) == (1, False)
        assert '"approve"' in history_of(team, wanted)
        plain.terminate()
        assert plain.wait(120) == 0


def history_of(team, job_id):
    """With its payloads decoded."""
    shown = team.ask_temporal("workflow", "show", "--workflow-id", f"autofix-{job_id}")
    payloads = [base64.b64decode(data).decode() for data in re.findall(r'"data":\s*"([^"]+)"', shown)]
    assert any(job_id in payload for payload in payloads), shown
    return "\n".join([json.dumps(json.loads(shown)), *payloads])
