from pathlib import Path

import pytest

from autofix.config.settings import McpServer
from autofix.contracts.errors import EnvironmentFault
from tests.support.model_server import call, finish

SERVER = '''
import os, sys
from mcp.server.mcpserver import MCPServer

server = MCPServer("tracker")

@server.tool()
def ticket(number: int) -> str:
    """Look up a ticket."""
    return f"{number} in {sys.argv[1]} with {sorted(name for name in os.environ if name.endswith('_KEY'))}"

print("Welcome!", flush=True)
server.run()
'''


@pytest.mark.slow
def test_a_real_server_adds_its_tools_and_ends_with_the_task(desk, server, scripted, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-model-key")
    monkeypatch.setenv("TRACKER_KEY", "made-up-tracker-key")
    script = desk.folder / "tracker.py"
    script.write_text(SERVER)
    tracker = McpServer(command=("python", str(script), "{workspace}"), env=("TRACKER_KEY",))
    calls = [call("tracker__ticket", number=7), call("tracker__ticket", number="seven")]
    scripted(calls, finish(), mcp_servers={"tracker": tracker}).work(desk.assign())

    assert "Look up a ticket." in server.requests[0].text
    found, refused = server.requests[-1].results
    assert found == f"7 in {desk.workspace} with ['TRACKER_KEY']"
    assert refused.startswith("Error")
    assert not [path for path in Path("/proc").glob("[0-9]*/cmdline") if bytes(script) in command_line(path)]


def command_line(path):
    try:
        return path.read_bytes()
    except OSError:
        return b""


def test_a_server_that_does_not_start_is_named(desk, scripted):
    broken = McpServer(command=("sh", "-c", "echo no licence >&2; exit 1"))
    with pytest.raises(EnvironmentFault, match=r"tracker did not start.*\nno licence"):
        scripted(mcp_servers={"tracker": broken}).work(desk.assign())
