"""An agent drives an autopilot job through the real MCP server."""

from pathlib import Path

import pytest

from tests.autopilot.feature import GOAL, RIGHT, TESTS, acceptance, code, design, review
from tests.mcp.test_server import Person, connected
from tests.support.clients.project import PROJECT, result_for
from tests.support.repos import Repo, write

pytestmark = pytest.mark.slow

COMMENTED = f"// The middle of a list.\n{RIGHT}"
WITH_OWN_TEST = {"files": {"median.js": RIGHT, "test/median.test.js": acceptance()["files"][TESTS].replace("9", "7")}}
TURNS = {"design": design(), "acceptance": acceptance(), "implement": WITH_OWN_TEST, "auto_fix": code(COMMENTED)}


def work_through(chat, job):
    while (action := chat.next(job))["kind"] == "agent_required":
        task = action["task"]
        write(Path(task["worktreePath"]), TURNS.get(task["kind"], review())["files"])
        Path(task["expectedResultFile"]).write_text(result_for(task))
        chat.call("agent_complete", job_id=job, result_file=task["expectedResultFile"])
    return action


def test_an_agent_relays_the_design_approval_and_a_person_accepts_each_round(user, tmp_path):
    repo, person = Repo(tmp_path / "project", PROJECT), Person({"approve": True}, {"approve": True})
    with connected(person=person) as chat:
        job = chat.call("start", issue=GOAL, source_path=str(repo.path), autopilot=True)["jobId"]
        chat.call("approve_design", job_id=job, fingerprint=work_through(chat, job)["fingerprint"])
        result = work_through(chat, job)
        assert (result["gate"], person.asked) == ("review-accept", [])
        refusal = chat.result("approve_design", job_id=job, fingerprint=result["fingerprint"])
        assert "person_required" in refusal.content[0].text
        assert chat.call("approve", job_id=job)["approved"]
        first = chat.next(job)

        chat.call("revise", job_id=job, feedback="Add a comment.")
        assert work_through(chat, job)["gate"] == "review-accept"
        assert chat.call("approve", job_id=job)["approved"]
        second = chat.next(job)
    assert (first["verdict"], second["verdict"]) == ("tested", "tested")
    assert all(words in person.asked[0] for words in ("Math.floor", "drove the job from outside"))
    assert "drove the job from outside" in Path(first["reportPath"]).read_text()
    assert repo.git("show", f"{second['branch']}:median.js") == COMMENTED.strip()
    assert repo.git("rev-parse", f"{second['branch']}^") == first["finalCommit"]
    replayed = user.ask("replay", second["proofPath"], "--feature", "--source-path", repo.path)
    assert replayed["verdict"] == "tested"
    assert "Not confirmed: scenarios, opinions" in replayed["gates"][-1]["message"]
