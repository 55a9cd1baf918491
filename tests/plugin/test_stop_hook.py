import io
import json

import pytest

from autofix.runtime.stop_hook import MOST_HOLDS
from tests.support.jobs import ISSUE


@pytest.fixture
def stop(user, tmp_path, monkeypatch):
    def stop(*said, stdin=None):
        transcript = tmp_path / "chat.jsonl"
        transcript.write_text("".join(json.dumps({"content": each}) + "\n" for each in said))
        event = json.dumps({"transcript_path": str(transcript), "hook_event_name": "Stop"})
        monkeypatch.setattr("sys.stdin", io.StringIO(event if stdin is None else stdin))
        done = user.run("stop-hook")
        assert done.code == 0
        return done.json

    return stop


def test_only_the_chat_that_drives_a_job_is_held_and_not_for_ever(user, stop):
    started = user.run("start", ISSUE, "--json")
    job = started.json["jobId"]
    assert stop(user.run("list", "--json").out, user.run("status", "--job", job, "--json").out) == {}
    ways = [started.out, f"autofix next --json --job {job}", {"name": "next", "arguments": json.dumps({"job_id": job})}]
    assert len(ways) == MOST_HOLDS
    for way in ways:
        held = stop("Fix it.", way)
        assert (held["decision"], job in held["reason"]) == ("block", True)
    assert stop(started.out) == {}


def test_a_job_that_needs_no_agent_lets_it_go(user, stop):
    started = user.run("start", ISSUE, "--json")
    user.run("cancel", "--job", started.json["jobId"])
    assert stop(started.out) == {}
    assert stop("autofix next --job 260101-000000-abcdef") == {}


@pytest.mark.parametrize("stdin", ["", "[]", "{}", '{"transcript_path": null}', '{"transcript_path": "gone"}'])
def test_useless_input_lets_it_go(stop, stdin):
    assert stop(stdin=stdin) == {}
