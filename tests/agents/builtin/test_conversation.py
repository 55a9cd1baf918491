import json
import os
import signal
import threading
from dataclasses import replace

import pytest

from autofix.agents import open_agent
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault, Stopped
from autofix.host import stop
from tests.support.model_server import SILENCE, Call, OllamaServer, Refusal, call, finish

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
    assert "notes.txt" in server.requests[0].text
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


@pytest.mark.parametrize(("times", "status"), [(3, "needs_info"), (4, "gave_up")])
def test_a_call_that_is_written_as_text_is_no_answer(desk, server, scripted, times, status):
    as_text = '<code>{"name": "read_file", "arguments": {"path": "calc.py", "line_count": None}}</code>'
    assert scripted(call("list_files"), *[as_text] * times, finish("needs_info")).work(desk.assign()).status == status
    assert "did not run" in server.requests[-1].body["messages"][-1]["content"]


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


@pytest.mark.parametrize(
    "too_long",
    [
        Refusal(400, "This model's maximum context length is 4096 tokens.", "context_length_exceeded"),
        # llama.cpp's server
        Refusal(400, "request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it"),
    ],
)
def test_a_prompt_that_is_too_long_is_trimmed_and_sent_again(desk, server, scripted, too_long):
    desk.having({"long.txt": "some words\n" * 400})
    agent = scripted(call("read_file", path="long.txt"), call("read_file", path="calc.py"), too_long, finish())
    assert agent.work(desk.assign()).status == "done"
    old, new = server.requests[-1].results
    assert "characters cut" in old
    assert new == server.requests[-2].results[1]


@pytest.mark.parametrize(("served", "setting"), [(4096, None), (4096, 64_000), (64_000, 4096)])
def test_the_task_stays_in_a_small_context(desk, served, setting):
    """Ollama's docs/context-length.mdx: the default is 4,096 tokens on most machines."""
    desk.having({"long.txt": f"{'some words ' * 5}\n" * 400})
    with OllamaServer(served) as ollama:
        ollama.replies += [*(call("read_file", path="long.txt", first_line=n) for n in (1, 2, 3)), finish()]
        choice = AgentChoice(name="builtin", model="small", base_url=ollama.url, context_tokens=setting)
        assert open_agent(choice).work(desk.assign()).status == "done"
    assert all("Task t1" in request.text and len(request.text) // 4 < 4096 for request in ollama.requests)
    assert ollama.requests[-1].results[-1].startswith("3\tsome words")


@pytest.mark.parametrize(("mode", "kind"), [("tools", "repair"), ("auto", "setup")])
def test_a_task_that_cannot_fit_is_not_sent_in_part(desk, server, scripted, mode, kind):
    with pytest.raises(EnvironmentFault, match=r"4,096 tokens is too small.*OLLAMA_CONTEXT_LENGTH"):
        scripted(mode=mode, context_tokens=4096).work(desk.assign(kind, issue="word " * 2000))
    assert server.requests == []
    scripted(finish(), mode=mode, context_tokens=16_000).work(desk.assign(kind, issue="word " * 2000))
    assert server.requests[0].text.count("word ") == 2000


def test_guided_steps_take_a_task_that_leaves_no_room_for_tools(desk, server, scripted):
    agent = scripted("```python\ndef double(x):\n    return x * 2\n```", context_tokens=2048)
    desk.having({"test_calc.py": "from calc import double\n\n\ndef test_it():\n    assert double(3) == 6\n"})
    assert agent.work(desk.assign(issue="double(3) gives 5")).status == "done"
    assert "x * 2" in (desk.workspace / "calc.py").read_text()


def test_a_cached_token_counts_as_a_tenth(desk, server, scripted):
    server.cached_tokens = 900
    agent = scripted(*(call("read_file", path=f"file{n}") for n in range(3)), finish())
    assert agent.work(desk.assign(agent_tokens=1300)).status == "done"
    assert [(each.input_tokens, each.counted_tokens) for each in desk.usage] == [(1000, 290)] * 4


def test_the_statuses_are_spelt_out_and_a_guide_is_sent_once(desk, server, scripted):
    """Ollama 0.24 shows the model `{}` in place of a `$ref`."""
    desk.having({"AGENTS.md": "Always use tabs."})
    scripted(finish()).work(desk.assign(issue="Always use tabs."))
    [request] = server.requests
    assert "gave_up" in request.body["tools"][-1]["function"]["parameters"]["properties"]["status"]["enum"]
    assert request.text.count("Always use tabs.") == 1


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
