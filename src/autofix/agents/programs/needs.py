"""Work out which of the user's keys and folders belong to an agent."""

import json
import os
import re
import sys
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from autofix.agents.base import Needs
from autofix.agents.confinement import home
from autofix.agents.programs.catalog import LOCAL_MODEL_PORTS, MODEL_KEYS, PROGRAMS, Program
from autofix.host import process
from autofix.host.files import read_start
from autofix.host.parsing import parse_object, table

# An agent's JSON may have comments and trailing commas. Each pattern first takes a string, which is kept.
_STRING = r'("(?:\\.|[^"\\])*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//.*|/\*(?s:.*?)(?:\*/|\Z)")
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")
MANAGED_MCP_FILES = (
    Path("/Library/Application Support/ClaudeCode/managed-mcp.json"),
    Path("/etc/claude-code/managed-mcp.json"),
)


def of_program(program: Program, path: Path) -> Needs:
    switches = [name for name in program.cloud_keys if os.environ.get(name, "").lower() not in ("", "0", "false")]
    keys = [*program.keys, *(program.cloud_keys[name] for name in switches)]
    if program.name == "codex":
        providers = codex_settings().get("model_providers", {}).values()
        keys += [provider["env_key"] for provider in providers if "env_key" in provider]
    logins = _claude_login_from_keychain() if program.name == "claude" and sys.platform == "darwin" else {}
    ports = LOCAL_MODEL_PORTS if program.name == "codex" or set(MODEL_KEYS) <= set(keys) else ()
    return Needs((path,), keys=tuple(keys), state=program.state, settings=program.settings, ports=ports, logins=logins)


def of_command(argv: Sequence[str]) -> Needs:
    """Allow any model provider's key, and the login of a known agent that the command names, as in `codex-acp`."""
    names = (Path(word).name for word in argv[:3] if not word.startswith("-") and " " not in Path(word).name)
    words = {word for name in names for word in re.findall("[a-z]+", name)}
    program = next((program for name, program in PROGRAMS.items() if name in words), None)
    own = of_program(program, Path(argv[0])) if program else Needs()
    return replace(own, programs=(), commands=(tuple(argv),), keys=(*MODEL_KEYS, *own.keys), ports=LOCAL_MODEL_PORTS)


def fixed_arguments(program: Program) -> list[str]:
    """Return the arguments that the program always gets on this machine."""
    if program.name == "claude" and any("mcpServers" in read_settings(file) for file in MANAGED_MCP_FILES):
        # Claude Code then loads an administrator's servers and no others, and refuses to start with this option.
        kept = [word for word in program.arguments if word != "--strict-mcp-config"]
        return [*kept, "--disallowedTools=mcp__*"]
    return list(program.arguments)


def connectors_off(program: Program) -> list[str]:
    """Return the arguments that switch off the user's MCP servers and apps, which act with their other logins."""
    words = list(program.without_connectors)
    if program.name == "codex":
        servers = ",".join(f"{json.dumps(name)}={{enabled=false}}" for name in codex_settings().get("mcp_servers", {}))
        words += ["--config", f"mcp_servers={{{servers}}}"]
    if program.name == "copilot":
        with suppress(OSError, ValueError):
            settings = json.loads((_folder("COPILOT_HOME", ".copilot") / "mcp-config.json").read_bytes())
            words += [f"--disable-mcp-server={name}" for name in settings.get("mcpServers", {})]
    return words


def variables_without_connectors(program: Program) -> dict[str, str]:
    """Do the same for OpenCode, which has no such argument but lays this variable over its settings files."""
    if program.name != "opencode":
        return {}
    given = parse_object(os.environ.get("OPENCODE_CONFIG_CONTENT", ""))
    settings = [given, *map(read_settings, home.locate(program.settings).values())]
    servers = {name: {"enabled": False} for each in settings for name in table(each, "mcp")}
    return {"OPENCODE_CONFIG_CONTENT": json.dumps(given | {"mcp": servers})}


def read_settings(file: Path) -> dict[str, Any]:
    """Read an agent's JSON settings. A missing or broken file counts as empty."""
    return parse_object(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", read_start(file))))


def codex_settings() -> dict[str, Any]:
    with suppress(OSError, ValueError):  # Codex itself reports a broken file
        return tomllib.loads((_folder("CODEX_HOME", ".codex") / "config.toml").read_text(encoding="utf-8"))
    return {}


def _folder(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / usual)


def _claude_login_from_keychain() -> dict[str, str]:
    """The sandbox can only close the keychain whole, so this one entry is read outside it."""
    if any(map(os.environ.get, ("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CONFIG_DIR"))):
        return {}
    argv = ["/usr/bin/security", "find-generic-password", "-s", "Claude Code-credentials", "-w"]
    with suppress(ValueError, KeyError):
        entry = json.loads(process.run(argv, cwd=Path("/"), env=os.environ, timeout=60).stdout)
        return {"CLAUDE_CODE_OAUTH_TOKEN": entry["claudeAiOauth"]["accessToken"]}
    return {}
