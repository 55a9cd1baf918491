"""Work out which of the user's keys and folders belong to an agent."""

import json
import os
import re
import sys
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from autofix.agents.base import Needs
from autofix.agents.programs.catalog import MODEL_KEYS, PROGRAMS, Program
from autofix.host import process


def of_program(program: Program, path: Path) -> Needs:
    switches = [name for name in program.cloud_keys if os.environ.get(name, "").lower() not in ("", "0", "false")]
    keys = [*program.keys, *(program.cloud_keys[name] for name in switches)]
    if program.name == "codex":
        providers = codex_settings().get("model_providers", {}).values()
        keys += [provider["env_key"] for provider in providers if "env_key" in provider]
    logins = _claude_login_from_keychain() if program.name == "claude" and sys.platform == "darwin" else {}
    return Needs(programs=(path,), keys=tuple(keys), state=program.state, settings=program.settings, logins=logins)


def of_command(argv: Sequence[str]) -> Needs:
    """Allow any model provider's key, and the login of a known agent that the command names, as in `codex-acp`."""
    names = (Path(word).name for word in argv[:3] if not word.startswith("-") and " " not in Path(word).name)
    words = {word for name in names for word in re.findall("[a-z]+", name)}
    program = next((program for name, program in PROGRAMS.items() if name in words), None)
    own = of_program(program, Path(argv[0])) if program else Needs()
    keys = (*MODEL_KEYS, *own.keys)
    return Needs(commands=(tuple(argv),), keys=keys, state=own.state, settings=own.settings, logins=own.logins)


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
