"""The plugin, installed into each real client as the manual says. Only the model is scripted."""

import json
import re
import subprocess

import pytest

from tests.support.clients import scripted_client, shell
from tests.support.clients.project import CHANGES, ISSUE, PROJECT, result_for, writing
from tests.support.model_server import Call
from tests.support.repos import Repo

pytestmark = pytest.mark.slow

INSTALL = {"codex": "add", "claude": "install"}
# Each in its own sandbox, where it may write to the project and to little else.
CHAT = {
    "codex": [
        *("exec", "--sandbox=workspace-write", "--dangerously-bypass-hook-trust"),  # a person would trust it in /hooks
        *("--config", "sandbox_workspace_write.exclude_slash_tmp=true"),
        *("--config", "mcp_optional_startup_grace_ms=120000"),  # no person needs time to type here
        *("--config", 'plugins.autofix@autofix.mcp_servers.autofix.default_tools_approval_mode="approve"'),
    ],
    "claude": ["--print", "--permission-mode=acceptEdits", "--allowedTools=mcp__plugin_autofix_autofix", "--"],
}


@pytest.mark.parametrize("name", CHAT)
def test_the_client_is_held_until_its_job_is_done(user, tmp_path, name):
    repo = Repo(tmp_path / "project", PROJECT)

    def tool(step, **arguments):
        if name == "codex":
            return Call(step, arguments, namespace="mcp__autofix")
        return Call(f"mcp__plugin_autofix_autofix__{step}", arguments)

    def open_task():
        tasks = (path for path in repo.path.glob(".autofix-work/*/*/tasks/*.json") if ".result" not in path.name)
        return json.loads(max(tasks).read_text())

    def go_on(request):
        return tool("next", job_id=re.findall(r"job_id (\d{6}-\d{6}-\w{6})", request.text)[0])

    def work(request):
        task = open_task()
        files = {f"{task['worktreePath']}/{path}": text for path, text in CHANGES[task["kind"]].items()}
        return shell(writing(files | {task["expectedResultFile"]: result_for(task)}))(request)

    def hand_in(_):
        task = open_task()
        return tool("agent_complete", job_id=task["jobId"], result_file=task["expectedResultFile"])

    def once_more(request):
        """As a model would, on a slow machine."""
        messages = request.body.get("input") or request.body["messages"]
        last = json.dumps([message for message in messages if message.get("role") != "system"][-1])
        if "try searching again" in last:
            return first_half[0]
        return go_on(request) if "still at work" in last else None

    def client(*arguments):
        done = subprocess.run(
            [name, *arguments], cwd=repo.path, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    first_half = [tool("start", issue=ISSUE, source_path=str(repo.path), no_challenge=True), go_on, work, hand_in]
    if name == "claude":  # it loads tools on demand
        names = ",".join(tool(step).name for step in ("start", "next", "agent_complete"))
        first_half.insert(0, Call("ToolSearch", {"query": f"select:{names}", "max_results": 3}))
    script = [*first_half, "I shall stop here.", go_on, work, hand_in, go_on, "It is proven."]
    with scripted_client(name, script, aside=once_more) as model:
        client("plugin", "marketplace", "add", user.ask("bundle-path")["bundlePath"])
        client("plugin", INSTALL[name], "autofix@autofix")
        said = client(*CHAT[name], "Fix the bug in mean().")

    assert "autofix:autofix" in model.requests[0].text
    held = ["is not finished" in request.text for request in model.requests]
    assert held.index(True) == len(first_half) + 1
    assert (said.strip(), len(model.requests)) == ("It is proven.", len(script))
    [job] = user.ask("list")["jobs"]
    assert job["verdict"] == "tested"
    assert repo.git("diff", "--name-only", "main", job["branch"]).split() == ["mean.js", "test/empty.test.js"]
    assert repo.git("status", "--porcelain", "--ignored") == ""
