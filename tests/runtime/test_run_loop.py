import json
import signal
from pathlib import Path

import pytest

from tests.support.jobs import ISSUE, REPRODUCE, eventually


def held_at_the_first_task(user, tmp_path):
    turn = REPRODUCE | {"until": str(tmp_path / "go")}
    child = user.spawn("fix", ISSUE, *user.agent(reproduce=[turn]), "--json")
    return child, eventually(user.tasks)[0]["jobId"]


def agents_alive(tmp_path):
    def is_agent(file):
        try:
            return str(tmp_path / "agent.json").encode() in file.read_bytes()
        except OSError:
            return False

    return any(map(is_agent, Path("/proc").glob("[0-9]*/cmdline")))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_job_leaves_no_process_and_resumes(user, tmp_path, number):
    child, job = held_at_the_first_task(user, tmp_path)

    child.send_signal(number)
    out, err = child.communicate(timeout=60)

    eventually(lambda: not agents_alive(tmp_path))
    assert "Traceback" not in err
    if number == signal.SIGINT:
        assert (child.returncode, json.loads(out)["reasonCode"]) == (130, "interrupted")
        assert user.ask("status", "--job", job)["stage"] == "interrupted"
    (tmp_path / "go").touch()
    assert user.ask("resume", "--job", job)["verdict"] == "tested"


def test_cancel_stops_the_agent(user, tmp_path):
    child, job = held_at_the_first_task(user, tmp_path)
    assert user.ask("resume", "--job", job)["error"]["reasonCode"] == "busy"

    assert user.ask("cancel", "--job", job, "--reason", "wrong issue")["stage"] == "cancelled"

    action = json.loads(child.communicate(timeout=60)[0])
    assert (action["reasonCode"], action["recoverable"]) == ("cancelled", False)
    assert not agents_alive(tmp_path)


def test_a_failing_agent_blocks_and_uses_up_no_attempt(user):
    done = user.fix("--attempts", 1, reproduce=[{"python": "sys.exit('no quota')"}])

    assert (done.code, done.json["reasonCode"], done.json["recoverable"]) == (3, "agent_failed", True)
    assert "no quota" in done.json["message"]
    user.agent(reproduce=[{"status": "gave_up"}])
    assert user.ask("resume", "--job", done.json["jobId"])["reasonCode"] == "gave_up"
    assert len({task["taskId"] for task in user.tasks()}) == 1
