"""What the real programs cannot be made to do on request. The programs here are shell scripts."""

import json
import os
import shlex
from pathlib import Path

import pytest

from autofix.agents import open_agent
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault
from tests.support.assignments import Desk
from tests.support.clients.project import CHANGES, ISSUE, PROJECT, writing
from tests.support.repos import Repo, write

OPENING = [{"id": 1, "result": {"protocolVersion": 1}}, {"id": 2, "result": {"sessionId": "s"}}]


def acp_agent(*messages, then="cat > heard"):
    lines = [each if isinstance(each, str) else json.dumps(each) for each in messages]
    script = shlex.join(["printf", "%s\\n", *lines]) + f"; {then}"
    return open_agent(AgentChoice(name="acp", command=("sh", "-c", script)))


def update(kind, **fields):
    return {"method": "session/update", "params": {"update": {"sessionUpdate": kind, **fields}}}


def test_an_acp_agent_gets_permission_once_and_none_of_our_files(tmp_path):
    options = [{"optionId": "always", "kind": "allow_always"}, {"optionId": "once", "kind": "allow_once"}]
    ending = shlex.quote(json.dumps({"id": 3, "result": {"stopReason": "end_turn"}}))
    agent = acp_agent(
        "A launcher's greeting",
        *OPENING,
        {"id": 1, "method": "session/request_permission", "params": {"options": options}},
        {"id": 3, "method": "fs/read_text_file", "params": {"path": "notes"}},
        update("agent_message_chunk", content={"text": "Finished."}),
        then=f'for _ in 1 2 3 4 5; do read -r line; printf "%s\\n" "$line" >> heard; done; echo {ending}; cat',
    )
    desk = Desk(tmp_path)
    assert agent.work(desk.assign()).summary == "Finished."
    *_, permission, refusal = map(json.loads, (desk.workspace / "heard").read_text().splitlines())
    assert (permission["result"]["outcome"]["optionId"], refusal["error"]["code"]) == ("once", -32601)


@pytest.mark.parametrize("key", ["set", ""])
def test_an_acp_agent_is_asked_to_log_in_by_a_variable_that_is_set(tmp_path, monkeypatch, key):
    """The Agent Client Protocol's `AuthMethodEnvVar`."""
    monkeypatch.setenv("OPENAI_API_KEY", key)
    methods = [{"id": "browser"}, {"id": "key", "type": "env_var", "vars": [{"name": "OPENAI_API_KEY"}]}]
    greeting = {"id": 1, "result": {"protocolVersion": 1, "authMethods": methods}}
    usage = {"inputTokens": 100, "cachedReadTokens": 900, "outputTokens": 10, "totalTokens": 1010}
    results = {3: {}, 4: {"sessionId": "s"}, 5: {"stopReason": "end_turn", "usage": usage}}
    rest = shlex.join(["printf", "%s\\n", *(json.dumps({"id": n, "result": each}) for n, each in results.items())])
    wait = f"""while read -r line; do case $line in *'"methodId": "key"'*) {rest};; esac; done"""
    agent, desk = acp_agent(greeting, {"id": 2, "error": {"code": -32000}}, then=wait), Desk(tmp_path)
    if key:
        assert agent.work(desk.assign(seconds=20)).status == "done"
        assert [(each.input_tokens, each.cached_tokens) for each in desk.usage] == [(1000, 900)]
    else:
        with pytest.raises(EnvironmentFault, match="not logged in"):
            agent.work(desk.assign(seconds=20))


def install(name, script, folder, monkeypatch):
    (folder / name).write_text(f"#!/bin/sh\ncase $1 in --version) echo 1.2.3; exit;; esac\n{script}")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


def test_claude_starts_where_an_administrator_manages_its_mcp_servers(tmp_path, monkeypatch):
    """pingdotgg/t3code#5392 has the refusal."""
    managed = tmp_path / "managed-mcp.json"
    monkeypatch.setattr("autofix.agents.programs.needs.MANAGED_MCP_FILES", (managed,))
    script = f"""
        case $* in *--strict-mcp-config*) if test -e {managed}; then
            echo "You cannot use --strict-mcp-config when an enterprise MCP config is present" >&2; exit 1
        fi;; esac
        echo "$*" > arguments; echo '{{"type": "result", "is_error": false}}'
    """
    install("claude", script, tmp_path, monkeypatch)
    agent, desk = open_agent(AgentChoice(name="claude")), Desk(tmp_path)
    agent.work(desk.assign())
    assert "--strict-mcp-config" in (desk.workspace / "arguments").read_text()
    managed.write_text('{"mcpServers": {}}')
    agent.work(desk.assign())
    assert "--disallowedTools=mcp__*" in (desk.workspace / "arguments").read_text()


@pytest.mark.parametrize(("chosen", "used"), [(None, "vertex-ai"), ("oauth-personal", "oauth-personal")])
def test_gemini_gets_the_login_method_that_the_variables_name(tmp_path, monkeypatch, chosen, used):
    """`newSession` in its 0.72 bundle reads the method from the settings alone."""
    settings = json.dumps({"security": {"auth": {"selectedType": chosen}}, "model": {"name": "mine"}})
    write(Path.home(), {".gemini/settings.json": settings, ".gemini/.env": "GOOGLE_GENAI_USE_VERTEXAI=true"})
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    answers = map(json.dumps, [*OPENING, {"id": 3, "result": {"stopReason": "end_turn"}}])
    script = 'cat "${GEMINI_CLI_HOME:-$HOME}/.gemini/settings.json" > settings; echo "$*" > arguments'
    install("gemini", f"{script}; printf '%s\\n' {shlex.join(answers)}; cat > heard", tmp_path, monkeypatch)
    desk = Desk(tmp_path)
    open_agent(AgentChoice(name="gemini")).work(desk.assign())
    seen = json.loads((desk.workspace / "settings").read_text())
    assert (seen["security"]["auth"]["selectedType"], seen["model"]) == (used, {"name": "mine"})
    assert (Path.home() / ".gemini/settings.json").read_text() == settings
    assert f"--include-directories={tmp_path}" in (desk.workspace / "arguments").read_text()


# What Aider 0.86 prints and logs: `send_message` in its base_coder.py, and onboarding.py.
AIDER = """
    for word; do case $word in --analytics-log=*) events=${word#*=};; esac; done
    case $* in *--no-suggest-shell-commands*) ;; *) echo "Run shell command? n"; exit 1;; esac
    send() { echo '{"event": "message_send_starting"}' >> "$events"; }
    reply() { echo '{"event": "message_send", "properties": {"prompt_tokens": 9}}' >> "$events"; }
    refuse() { echo "litellm.RateLimitError: Slow down"; }
"""


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ('send; refuse; echo "Retrying in 0.2 seconds..."; reply', "done"),
        ("send; reply; send; refuse", "out_of_quota"),
        ('send; reply; echo "Model gpt-4o has hit a token limit!"', "agent_failed"),
        ('echo "OpenRouter provides free and paid access to many LLMs."; sleep 300', "not_logged_in"),
    ],
)
def test_aider_fails_only_for_a_message_that_gets_no_answer(tmp_path, monkeypatch, script, outcome):
    install("aider", AIDER + script, tmp_path, monkeypatch)
    try:
        ending = open_agent(AgentChoice(name="aider")).work(Desk(tmp_path).assign(seconds=20)).status
    except EnvironmentFault as fault:
        ending = fault.reason_code
    assert ending == outcome


@pytest.mark.parametrize(
    ("messages", "then", "limits", "reason"),
    [
        ([{"id": 1, "result": {"protocolVersion": 2}}], "sleep 60", {}, "agent_failed"),
        ([OPENING[0], {"id": 2, "error": {"code": -32000, "message": "No."}}], "sleep 60", {}, "not_logged_in"),
        ([*OPENING, {"id": 3, "result": {"stopReason": "refusal"}}], "sleep 60", {}, "agent_failed"),
        # Gemini CLI 0.72 gives this reason for a loop that it has detected.
        ([*OPENING, {"id": 3, "result": {"stopReason": "max_turn_requests"}}], "sleep 60", {}, "agent_failed"),
        (OPENING, "exit 1", {}, "agent_failed"),
        (OPENING, "sleep 60", {"seconds": 0.5}, "agent_timeout"),
        ([*OPENING, *[update("tool_call", toolCallId="c")] * 3], "sleep 60", {"agent_steps": 2}, "step_limit"),
    ],
)
def test_an_acp_agent_that_does_not_finish(tmp_path, messages, then, limits, reason):
    with pytest.raises(EnvironmentFault) as caught:
        acp_agent(*messages, then=then).work(Desk(tmp_path).assign(**limits))
    assert caught.value.reason_code == reason


@pytest.mark.slow
def test_interactive_gives_the_agent_the_terminal_for_each_task(user, tmp_path, monkeypatch):
    script = f"""
        test -t 0 && test -t 1 && echo "Opened with $*" || exit 1
        if test -e test/empty.test.js; then {writing(CHANGES["repair"])}; else {writing(CHANGES["reproduce"])}; fi
    """
    install("claude", script, tmp_path, monkeypatch)
    repo = Repo(tmp_path / "project", PROJECT)
    options = ("--agent", "claude", "--interactive", "--no-challenge")
    done = user.at_terminal("fix", ISSUE, "--source-path", repo.path, *options)
    assert (done.code, done.out.count("Opened with --setting-sources=user")) == (0, 2), done.out
    assert "instructions.md" in done.out
