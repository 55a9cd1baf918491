import json
import os
from pathlib import Path

import pytest

from autofix.agents import open_agent
from autofix.agents.executables import with_absolute_paths
from autofix.agents.results import RESULT_LIMIT, read_result, written_answer
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault, InputError
from tests.support.assignments import Desk

RESULT = {"jobId": "j1", "taskId": "t1", "handoffNonce": "nonce-t1", "status": "gave_up", "summary": "Too hard."}


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def shell(script):
    return open_agent(AgentChoice(command=("sh", "-c", script)))


def test_the_command_gets_its_task_and_a_silent_success_is_done(desk):
    assignment = desk.assign()
    Path(assignment.task.expected_result_file).write_text(json.dumps(RESULT))
    answer = shell('cat > prompt; cat "$AUTOFIX_TASK_FILE" > task; echo thinking').work(assignment)
    assert answer.status == "done"
    assert (desk.workspace / "prompt").read_text() == assignment.task.instructions
    assert json.loads((desk.workspace / "task").read_text())["taskId"] == "t1"
    assert desk.activity == ["thinking"]


def test_a_written_result_is_the_answer(desk):
    assignment = desk.assign()
    answer = shell(f"echo '{json.dumps(RESULT)}' > {assignment.task.expected_result_file}").work(assignment)
    assert (answer.status, answer.summary) == ("gave_up", "Too hard.")


@pytest.mark.parametrize(
    ("script", "seconds", "reason", "told"),
    [
        ("echo no key >&2; exit 7", 60, "agent_failed", "status 7.*\nno key"),
        ("sleep 60", 0.2, "agent_timeout", "--timeout"),
    ],
)
def test_a_failing_command_is_a_fault(desk, script, seconds, reason, told):
    with pytest.raises(EnvironmentFault, match=told) as caught:
        shell(script).work(desk.assign(seconds=seconds))
    assert caught.value.reason_code == reason


def test_only_the_program_and_its_script_are_found_from_where_the_user_stands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("agent.py", "calc.py"):
        (tmp_path / name).touch()
    script = str(tmp_path / "agent.py")
    assert with_absolute_paths(["./agent.py", "calc.py"]) == (script, "calc.py")
    assert with_absolute_paths(["python3", "-u", "agent.py", "calc.py"]) == ("python3", "-u", script, "calc.py")
    assert with_absolute_paths(["python", "-m", "fixer", "calc.py"]) == ("python", "-m", "fixer", "calc.py")
    assert with_absolute_paths(["sed", "-i", "s/a/b/", "calc.py"]) == ("sed", "-i", "s/a/b/", "calc.py")


@pytest.mark.parametrize(
    ("choice", "reason"),
    [
        (AgentChoice(name="nobody"), "unknown_agent"),
        (AgentChoice(name="command"), "no_agent_command"),
        (AgentChoice(command=("./not-here",)), "command_not_found"),
        (AgentChoice(name="builtin", command=("sh",)), "two_agents"),
    ],
)
def test_a_bad_choice_is_refused_up_front(choice, reason):
    with pytest.raises(InputError) as caught:
        open_agent(choice)
    assert caught.value.reason_code == reason


@pytest.mark.parametrize(
    ("change", "seconds", "reason"),
    [
        ({"jobId": "j2"}, 60, "foreign_result"),
        ({"taskId": "t0"}, 60, "stale_result"),
        ({"handoffNonce": "old"}, 60, "stale_result"),
        ({}, -1, "late_result"),
        ({"status": "great"}, 60, "invalid_result"),
        ({"summary": "x" * RESULT_LIMIT}, 60, "file_too_large"),
    ],
)
def test_a_result_that_does_not_answer_the_task_is_refused(desk, change, seconds, reason):
    task = desk.assign(seconds=seconds).task
    Path(task.expected_result_file).write_text(json.dumps(RESULT | change))
    with pytest.raises(InputError) as caught:
        written_answer(task)
    assert caught.value.reason_code == reason


def test_a_result_is_read_only_from_a_regular_file(tmp_path):
    (tmp_path / "saved").write_text(json.dumps(RESULT), encoding="utf-8-sig")
    (tmp_path / "link").symlink_to("saved")
    (tmp_path / "folder").mkdir()
    os.mkfifo(tmp_path / "fifo")
    assert read_result(tmp_path / "saved").summary == "Too hard."
    for name in ("link", "folder", "fifo"):
        with pytest.raises(InputError, match="not a regular file"):
            read_result(tmp_path / name)


def test_broken_json_is_named_with_its_place(tmp_path):
    (tmp_path / "result").write_text('{\n"status": done}')
    with pytest.raises(InputError, match=r"Invalid JSON.*line 2"):
        read_result(tmp_path / "result")
