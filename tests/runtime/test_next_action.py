import json
import shlex
import shutil
from pathlib import Path

import jsonschema

from tests.support.jobs import FIXED, ISSUE, REPAIR, REPRODUCE
from tests.support.repos import write

SCHEMAS = Path(__file__).parents[2] / "schemas"


def conforming(name, value):
    jsonschema.validate(value, json.loads((SCHEMAS / f"{name}.json").read_text()))
    return value


def until_a_task(user, job):
    stages = []
    while (action := conforming("action", user.ask("next", "--job", job)))["kind"] == "advanced":
        stages.append(action["stage"])
    task = action.get("taskFile") and conforming("task", json.loads(Path(action["taskFile"]).read_text()))
    return stages, task or action


def hand_in(user, task, turn, **altered):
    write(Path(task["worktreePath"]), turn.get("files", {}))
    result = {key: task[key] for key in ("jobId", "taskId", "handoffNonce")} | {"status": "done", "summary": "Done"}
    Path(task["expectedResultFile"]).write_text(json.dumps(conforming("result", result | altered)))
    options = ("--job", task["jobId"], "--stage", task["kind"], "--result-file", task["expectedResultFile"])
    return user.run("agent-complete", *options, "--json")


def test_an_outside_agent_takes_a_job_through_its_stages(user):
    job = user.ask("start", ISSUE)["jobId"]

    stages, reproduce = until_a_task(user, job)
    assert (stages, reproduce["kind"]) == (["workspace_ready", "baseline_verified"], "reproduce")
    assert until_a_task(user, job) == ([], reproduce)
    stale = hand_in(user, reproduce, REPRODUCE, handoffNonce="0")
    assert (stale.code, stale.json["error"]["reasonCode"]) == (2, "stale_result")
    assert hand_in(user, reproduce, REPRODUCE).code == 0
    assert hand_in(user, reproduce, REPRODUCE).json["error"]["reasonCode"] == "stale_result"

    stages, repair = until_a_task(user, job)
    assert (stages, repair["kind"]) == (["regression_red_verified"], "repair")
    status = conforming("status", user.ask("status", "--job", job))
    assert (status["state"], status["stage"], status["verdict"]) == ("waiting", "repair_agent_required", None)

    shutil.rmtree(Path(repair["worktreePath"]).parent)
    assert until_a_task(user, job) == ([], repair)
    assert Path(repair["worktreePath"], "tests/test_empty.py").is_file()

    user.run("revise", "--job", job, "--feedback", "Add a docstring.")
    hand_in(user, repair, REPAIR)
    _, again = until_a_task(user, job)
    assert "Add a docstring." in again["feedback"]
    hand_in(user, again, {"files": {"stats.py": f'"""Statistics."""\n\n\n{FIXED}'}})

    stages, end = until_a_task(user, job)
    assert (stages[0], stages[-1]) == ("targeted_green_verified", "source_delivery")
    assert (end["kind"], end["verdict"]) == ("completed", "tested")
    assert user.repo.git("rev-list", "--count", f"main..{end['branch']}") == "1"
    conforming("proof", json.loads(Path(end["proofPath"]).read_text()))
    assert [each["jobId"] for each in user.ask("list")["jobs"]] == [job]


def test_a_fix_takes_three_calls(user):
    action = user.ask("start", ISSUE, "--continue")
    refused = user.ask("agent-complete", "--job", action["jobId"], "--task", "9-repair", "--status", "done")
    for turn in (REPRODUCE, REPAIR):
        task = conforming("action", action)["task"]
        assert task == json.loads(Path(action["taskFile"]).read_text())
        write(Path(task["worktreePath"]), turn["files"])
        [command] = (line for line in task["instructions"].splitlines() if line.startswith("autofix agent-complete"))
        action = user.run(*shlex.split(command.replace("...", "Let mean() take an empty list"))[1:]).json

    assert (action["kind"], action["verdict"], refused["error"]["reasonCode"]) == (
        "completed",
        "tested",
        "stale_result",
    )
    assert user.repo.git("log", "-1", "--format=%s", action["branch"]) == "Let mean() take an empty list"
