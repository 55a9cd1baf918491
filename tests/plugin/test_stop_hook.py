import io
import json

import pytest

from autofix.runtime.stop_hook import MOST_HOLDS
from tests.support.jobs import BREAKS_OLD_TEST, FIXED, ISSUE, NEW_TEST
from tests.support.repos import write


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


@pytest.mark.slow
def test_the_verify_hook_sends_the_agent_back_once_for_each_faulty_change(user, monkeypatch):
    def stop():
        monkeypatch.setattr("sys.stdin", io.StringIO(json.dumps({"cwd": str(user.repo.path)})))
        return user.run("stop-hook", "--verify").json

    assert stop() == {}
    write(user.repo.path, {"stats.py": BREAKS_OLD_TEST, "tests/test_empty.py": NEW_TEST})
    held = stop()
    assert (held["decision"], "test_mean" in held["reason"], stop()) == ("block", True, {})
    write(user.repo.path, {"stats.py": FIXED})
    assert stop()["systemMessage"].startswith("autofix: tested")
