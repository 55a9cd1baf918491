"""What the real programs cannot be made to do on request. The programs here are shell scripts."""

import json
import os
import shlex

import pytest

from autofix.agents import open_agent
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault
from tests.support.assignments import Desk
from tests.support.clients.project import CHANGES, ISSUE, PROJECT, writing
from tests.support.repos import Repo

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


@pytest.mark.parametrize(
    ("messages", "then", "limits", "reason"),
    [
        ([{"id": 1, "result": {"protocolVersion": 2}}], "sleep 60", {}, "agent_failed"),
        ([OPENING[0], {"id": 2, "error": {"code": -32000, "message": "No."}}], "sleep 60", {}, "not_logged_in"),
        ([*OPENING, {"id": 3, "result": {"stopReason": "refusal"}}], "sleep 60", {}, "agent_failed"),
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
    (tmp_path / "claude").write_text(
        f"""#!/bin/sh
        case $1 in --version) echo 1.2.3; exit;; esac
        test -t 0 && test -t 1 && echo "Opened with $*" || exit 1
        if test -e test/empty.test.js; then {writing(CHANGES["repair"])}; else {writing(CHANGES["reproduce"])}; fi
        """
    )
    (tmp_path / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    repo = Repo(tmp_path / "project", PROJECT)
    options = ("--agent", "claude", "--interactive", "--no-challenge")
    done = user.at_terminal("fix", ISSUE, "--source-path", repo.path, *options)
    assert (done.code, done.out.count("Opened with --setting-sources=user")) == (0, 2), done.out
    assert "instructions.md" in done.out
