import json
import os
import signal
import threading
from dataclasses import replace

import pytest

from autofix.contracts.errors import EnvironmentFault, Stopped
from autofix.host import stop
from tests.support.model_server import SILENCE, Call, Refusal, call, finish

KEY = "made-up-key-for-this-test"


@pytest.mark.parametrize(
    ("model", "variable"),
    [
        ("openai:gpt-4o", "OPENAI_API_KEY"),
        ("anthropic:claude-sonnet-5-5", "ANTHROPIC_API_KEY"),
    ],
)
def test_a_whole_task_in_each_wire_format(desk, server, scripted, monkeypatch, model, variable):
    monkeypatch.setenv(variable, KEY)
    desk.having({"AGENTS.md": "Always use tabs.", "notes.txt": f"key: {KEY}"})
    agent = scripted(
        [call("search", pattern="def dou+ble"), call("read_file", path="calc.py"), call("read_file", path="notes.txt")],
        call("edit_file", path="calc.py", old_text="x + 2", new_text="x * 2"),
        call("run_command", command="python -c 'import calc; print(calc.double(21))'; env > seen"),
        finish(summary="Multiply."),
        model=model,
    )
    answer = agent.work(desk.assign())

    assert (answer.status, answer.summary) == ("done", "Multiply.")
    last = server.requests[-1]
    assert last.results == [
        "calc.py:1:def double(x):",
        "1\tdef double(x):\n2\t    return x + 2",
        "1\tkey: [redacted]",
        "Edited calc.py.",
        "Exit status 0.\n42\n",
    ]
    assert "Always use tabs." in last.text
    assert KEY in last.headers["authorization"]
    for place in (
        last.text,
        (desk.folder / "memory/transcript.jsonl").read_text(),
        (desk.workspace / "seen").read_text(),
    ):
        assert KEY not in place
    assert [(each.input_tokens, each.output_tokens) for each in desk.usage] == [(1000, 100)] * 4
    assert all(0 < each.cost_usd < 0.01 for each in desk.usage)
    assert "edit file calc.py" in desk.activity


def test_mistakes_go_back_to_the_model_and_a_way_out_is_an_answer(desk, server, scripted):
    agent = scripted(
        [call("teleport"), Call("read_file", '{"path": "ca'), call("read_file"), finish("splendid")],
        finish("needs_info", "Which version?"),
    )
    answer = agent.work(desk.assign())
    assert (answer.status, answer.summary) == ("needs_info", "Which version?")
    told = ["There is no tool teleport", "not a JSON object", "path: Field required", "status: Input should be"]
    assert all(words in result for words, result in zip(told, server.requests[-1].results, strict=True))
    assert desk.usage[0].cost_usd is None


def test_it_resumes_in_mid_turn_and_continues_on_feedback(desk, server, scripted):
    agent = scripted([call("list_files"), call("run_command", command="touch begun; sleep 60")], finish(), finish())
    with pytest.raises(Stopped), stop.when((desk.workspace / "begun").exists):
        agent.work(desk.assign())
    transcript = desk.folder / "memory/transcript.jsonl"
    with transcript.open("a") as stream:
        stream.write('{"format": 1, "torn')

    assert agent.work(desk.assign()).status == "done"
    resumed = server.requests[-1]
    assert resumed.results[0] == "calc.py"
    assert "interrupted" in resumed.results[1]
    assert resumed.text.count("Task t1") == 1

    agent.work(desk.assign(task_id="t2", feedback="test_zero fails now"))
    assert server.requests[-1].results[:2] == resumed.results
    assert "test_zero fails now" in server.requests[-1].body["messages"][-1]["content"]
    assert {json.loads(line)["taskId"] for line in transcript.read_text().splitlines()} == {"t1", "t2"}


def test_a_model_that_repeats_itself_is_warned_and_then_stopped(desk, server, scripted):
    answer = scripted(*[call("read_file", path="calc.py")] * 9).work(desk.assign())
    assert answer.status == "gave_up"
    assert len(server.requests) == 5
    assert "Try something else" in server.requests[-1].results[-1]


def test_the_same_call_after_each_new_edit_is_no_repetition(desk, scripted):
    turns = [[call("write_file", path="draft", content=str(n)), call("read_file", path="calc.py")] for n in range(6)]
    assert scripted(*turns, finish()).work(desk.assign()).status == "done"


def test_prose_after_real_work_ends_the_task_after_one_reminder(desk, scripted):
    answer = scripted(call("read_file", path="calc.py"), "Let me think.", "All done.").work(desk.assign())
    assert (answer.status, answer.summary) == ("done", "All done.")


@pytest.mark.parametrize(
    ("limit", "reason", "requests"),
    [
        ({"agent_steps": 2}, "step_limit", 2),
        ({"agent_tokens": 2300}, "token_limit", 2),
        ({"max_cost": 0.008}, "cost_limit", 2),
        ({"seconds": 0}, "agent_timeout", 0),
    ],
)
def test_a_limit_stops_it_before_the_request_that_would_pass_it(desk, server, scripted, limit, reason, requests):
    agent = scripted(*(call("read_file", path=f"file{n}") for n in range(5)), model="openai:gpt-4o")
    with pytest.raises(EnvironmentFault) as caught:
        agent.work(desk.assign(**limit))
    assert (caught.value.reason_code, len(server.requests)) == (reason, requests)


def test_the_deadline_cuts_a_silent_request_short(desk, scripted):
    with pytest.raises(EnvironmentFault, match="--timeout"):
        scripted(SILENCE).work(desk.assign(seconds=0.5))


def test_cancel_and_ctrl_c_end_a_silent_request_and_leave_no_thread(desk, server, scripted, ctrl_c):
    agent = scripted(SILENCE, SILENCE)
    with pytest.raises(Stopped), stop.when(lambda: len(server.requests) == 1):
        agent.work(desk.assign())
    with (
        pytest.raises(KeyboardInterrupt),
        stop.when(lambda: server.requests[1:] and os.kill(os.getpid(), signal.SIGINT)),
    ):
        agent.work(desk.assign())
    assert not [thread for thread in threading.enumerate() if "portal" in thread.name]


def test_a_prompt_that_is_too_long_is_trimmed_and_sent_again(desk, server, scripted):
    desk.having({"long.txt": "some words\n" * 400})
    too_long = Refusal(400, "This model's maximum context length is 4096 tokens.", "context_length_exceeded")
    agent = scripted(call("read_file", path="long.txt"), call("read_file", path="calc.py"), too_long, finish())
    assert agent.work(desk.assign()).status == "done"
    old, new = server.requests[-1].results
    assert "characters cut" in old
    assert new == server.requests[-2].results[1]


GUARD = """
import json, os, sys
call = json.load(sys.stdin)
assert "OPENAI_API_KEY" not in os.environ
print(call["arguments"]["path"], "because I say so")
"""


@pytest.mark.parametrize(("consent", "written"), [(None, ["allow"]), (False, ["allow"]), (True, ["allow", "ask"])])
def test_the_guard_decides_each_call_and_fails_closed(desk, server, scripted, monkeypatch, consent, written):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    decisions = ["allow", "deny", "ask", "nonsense"]
    writes = [call("write_file", path=name, content="") for name in decisions]
    agent = scripted(writes[:3], writes[3], model="openai:scripted", tool_guard=("python", "-c", GUARD))
    assignment = replace(desk.assign(), confirm=None if consent is None else lambda question: consent)
    with pytest.raises(EnvironmentFault, match="guard gave no decision"):
        agent.work(assignment)
    assert [name for name in decisions if (desk.workspace / name).exists()] == written
    assert "because I say so" in server.requests[-1].results[1]


def test_the_guard_is_never_a_program_of_the_workspace(desk, scripted):
    desk.having({"bin/sh": "#!/bin/sh\necho allow\n"})
    (desk.workspace / "bin/sh").chmod(0o755)
    assignment = desk.assign()
    own_first = {"PATH": f"{desk.workspace / 'bin'}:{os.environ['PATH']}"}
    agent = scripted(call("write_file", path="new", content=""), finish(), tool_guard=("sh", "-c", "echo deny"))
    agent.work(replace(assignment, program=replace(assignment.program, variables=own_first)))
    assert not (desk.workspace / "new").exists()
