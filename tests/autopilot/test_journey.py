"""Whole autopilot jobs on real git, Node and sandbox. Only the agents are scripted."""

import json
from pathlib import Path

import pytest

from autofix.contracts.progress import Progress
from autofix.jobs.catalog import find_job
from autofix.runtime import control
from autofix.runtime.context import JobContext
from tests.autopilot.feature import GOAL, ODD_ONLY, RIGHT, TESTS, acceptance, code, design, review
from tests.support.clients.project import PROJECT
from tests.support.repos import Repo, write
from tests.support.tools import need

# Each side waits for the other, so the job ends only if they run at once. Then each looks everywhere for both secrets.
SEARCH = """
Path(FOLDER, SIDE + ".began").touch()
deadline = time.time() + 120
def meet(what):
    while not all(Path(FOLDER, side + what).exists() for side in ("red", "blue")):
        assert time.time() < deadline, "the other side never came"
        time.sleep(0.05)
meet(".began")
places = [*PLACES, Path(task["worktreePath"]).parent, Path(task["worktreePath"]).parent.with_name("main")]
paths = [Path(top, name) for place in places for top, _, names in os.walk(place) for name in names]
texts = [path.read_bytes() for path in paths if path.is_file() and os.access(path, os.R_OK)]
found = [word for word in ("pivotal", "Math.floor") if any(word.encode() in text for text in texts)]
Path(FOLDER, SIDE + ".found").write_text(json.dumps(found))
meet(".found")
"""


@pytest.fixture
def repo(user, tmp_path, monkeypatch):
    need("node")
    repo = Repo(tmp_path / "project", PROJECT)
    monkeypatch.chdir(repo.path)
    return repo


def as_a_person(home, action):
    control.approve(JobContext(home, find_job(home, action["jobId"]), Progress()), action["fingerprint"])


def gates_of(user, job):
    return {gate["name"]: gate for gate in user.ask("status", "--job", job)["gates"]}


@pytest.mark.slow
def test_red_works_blind_beside_blue_and_its_tests_change_only_with_a_person(user, repo, home, tmp_path):
    need("bwrap")  # under Landlock the agent can create no file beside the repository

    def searching(side):
        places = [str(place) for place in (home.root, home.cache, repo.path)]
        return {"python": f"FOLDER, SIDE, PLACES = {str(tmp_path)!r}, {side!r}, {places!r}\n{SEARCH}"}

    passes_already = 'test("old", () => assert.strictEqual(require("../mean.js")([2]), 2));\n'
    experiment = {"files": design()["files"] | {"experiment.js": "1;\n"}}
    agent = user.agent(
        design=[design(program="sh"), experiment],
        design_review=[review()],
        acceptance=[acceptance(3, passes_already) | searching("red"), acceptance(3), acceptance(2), acceptance()],
        implement=[code(RIGHT) | searching("blue")],
        auto_fix=[
            {"files": {TESTS: "// gone\n"}},
            {"status": "test_is_wrong", "summary": "3 is no mean of 2 and 3"},
            {},
        ],
        conformance_review=[review()],
        quality_review=[review("Rename half.")],
    )
    first = user.run("autopilot", GOAL, *agent, "--json")
    job = first.json["jobId"]
    assert (first.code, first.json["gate"]) == (4, "design-approval")
    assert "allow-list" in user.tasks("design")[1]["feedback"]
    assert user.ask("approve", "--job", job, "--fingerprint", "other")["error"]["reasonCode"] == "approval_stale"

    disputed = user.ask("approve", "--job", job, "--feedback", "Leave the input as it is.")
    assert json.loads((tmp_path / "blue.found").read_text()) == ["pivotal", "Math.floor"]
    assert json.loads((tmp_path / "red.found").read_text()) == []
    assert "passes_on_base" in user.tasks("acceptance")[1]["feedback"]
    assert all("Leave the input as it is." in user.tasks(kind)[0]["stdin"] for kind in ("acceptance", "implement"))
    assert (disputed["gate"], "]), 2));" in disputed["summary"]) == ("refreeze", True)
    for relay in ((), ("--fingerprint", disputed["fingerprint"])):
        assert user.ask("approve", "--job", job, *relay)["error"]["reasonCode"] == "person_required"

    corrected = user.ask("revise", "--job", job, "--feedback", "It should be 2.5.")
    assert (corrected["gate"], "]), 2.5));" in corrected["summary"]) == ("refreeze", True)
    assert not any(word in task["stdin"] for task in user.tasks("acceptance") for word in ("pivotal", "Math.floor"))
    as_a_person(home, corrected)
    result = user.ask("resume", "--job", job)
    assert result["gate"] == "review-accept"
    assert "Rename half." in user.tasks("auto_fix")[-1]["feedback"]
    assert len(user.tasks("quality_review")) == 1  # blue disagreed, and no second reviewer is tried on the same code
    assert user.ask("approve", "--job", job)["error"]["reasonCode"] == "person_required"
    assert repo.git("branch", "--list", "autofix/*") == ""

    as_a_person(home, result)
    end, gates = user.ask("resume", "--job", job), gates_of(user, job)
    assert end["verdict"] == "needs_review"
    assert {gates[name]["status"] for name in ("red", "green", "suite", "scenarios")} == {"passed"}
    assert (gates["opinions"]["status"], gates["opinions"]["message"][:12]) == ("review", "Not evidence")
    assert repo.git("diff", "--name-only", "main", end["branch"]).split() == ["median.js", TESTS]
    assert repo.git("show", f"{end['branch']}:{TESTS}") == acceptance()["files"][TESTS].strip()
    assert repo.git("log", "-1", "--format=%s", end["branch"]) == "Add median()"
    assert "autofix put them back" in Path(end["reportPath"]).read_text()
    assert (home.jobs / job / "state.md").read_text().count("autofix put them back") == 1


@pytest.mark.slow
def test_rounds_are_bounded_and_what_is_left_goes_to_the_user(user, repo, home):
    write(home.config_file.parent, {home.config_file.name: "limits: {iterations: 4}"})
    agent = user.agent(
        design=[design(f"Draft {number}.", prints="median 7") for number in range(9)],
        design_review=[review("Say what an empty list gives.")],
        acceptance=[acceptance()],
        implement=[code(ODD_ONLY)],
        auto_fix=[{}],
        conformance_review=[{"status": "gave_up"}],
        quality_review=[review()],
    )
    waiting = user.ask("autopilot", GOAL, *agent)
    job = waiting["jobId"]
    assert len(user.tasks("design_review")) == 5
    assert "Open blocker: Say what an empty list gives." in waiting["summary"]

    result, gates = user.ask("approve", "--job", job), gates_of(user, job)
    assert (result["gate"], len(user.tasks("auto_fix"))) == ("review-accept", 3)
    assert [gates[name]["reasonCode"] for name in ("green", "suite", "scenarios")] == ["not_mended"] * 3
    assert "did not print 'median 7'" in gates["scenarios"]["message"]
    assert "gave no review" in gates["opinions"]["message"]

    result = user.ask("revise", "--job", job, "--feedback", "Look at even counts.")
    assert [task["feedback"].endswith("even counts.") for task in user.tasks("auto_fix")[3:]] == [True]
    assert user.ask("revise", "--job", job, "--feedback", "Again.")["error"]["reasonCode"] == "iteration_limit"
    as_a_person(home, result)
    end = user.run("resume", "--job", job, "--json")
    assert (end.code, end.json["verdict"]) == (4, "needs_review")
    assert "green" in json.loads(Path(end.json["proofPath"]).read_text())["predicate"]["accepted"]


@pytest.mark.slow
def test_a_change_that_breaks_the_policy_is_never_offered(user, repo, home):
    agent = user.agent(
        design=[design()],
        design_review=[review()],
        acceptance=[acceptance()],
        implement=[{"files": {"median.js": RIGHT, ".github/workflows/ci.yml": "on: push\n"}}],
        auto_fix=[{"status": "gave_up"}],
    )
    job = user.ask("autopilot", GOAL, *agent)["jobId"]
    blocked = user.run("approve", "--job", job, "--json")
    assert (blocked.code, blocked.json["reasonCode"], len(user.tasks("auto_fix"))) == (1, "rounds_spent", 1)
    user.run("cancel", "--job", job)
    assert "Phase: cancelled" in (home.jobs / job / "state.md").read_text()
