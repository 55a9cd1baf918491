"""The plugin's files, held against the command line that they name."""

import json
import re
import shlex
from importlib.metadata import version
from pathlib import Path

import pytest
import typer
from ruamel.yaml import YAML

import autofix
from autofix.cli.app import build
from autofix.forges.members import FORGES
from autofix.host.tools import _NETWORK_VARIABLES

BUNDLE = Path(autofix.__file__).with_name("plugin")
SKILL = (BUNDLE / "skills/autofix/SKILL.md").read_text()
SERVER = json.loads((BUNDLE / ".mcp.json").read_text())["mcpServers"]["autofix"]
HOOK = json.loads((BUNDLE / "hooks/hooks.json").read_text())["hooks"]["Stop"][0]["hooks"][0]


@pytest.mark.parametrize(
    "command",
    [*re.findall(r"`(autofix [^`]+)`", SKILL), HOOK["command"], shlex.join([SERVER["command"], *SERVER["args"]])],
)
def test_the_command_line_takes_each_command(command):
    _, name, *arguments = shlex.split(command)
    typer.main.get_command(build(name)).commands[name].make_context(name, arguments)


def test_the_skill_acts_on_every_kind_of_action():
    schema = json.loads((Path(__file__).parents[2] / "schemas/action.json").read_text())
    assert all(f"| `{kind}` |" in SKILL for kind in schema["discriminator"]["mapping"])


def test_the_skill_has_the_heading_that_clients_need():
    heading = YAML(typ="safe").load(SKILL.split("---")[1])
    assert heading["name"] == "autofix"
    assert 0 < len(heading["description"]) <= 1024


def test_the_plugin_has_the_version_of_the_package():
    """Clients keep a copy, and take a new one only when the version changes."""
    assert json.loads((BUNDLE / ".claude-plugin/plugin.json").read_text())["version"] == version("issue-autofix")


def test_codex_passes_on_what_the_server_needs_to_download_and_to_publish():
    declared = [each for forge in FORGES.values() for each in forge.profile.token_variables]
    forges = {name for each in declared for name in (*each.names, *each.host_variables)}
    assert {"AUTOFIX_HOME", *_NETWORK_VARIABLES, *forges} <= set(SERVER["env_vars"])
