"""Real coding agents, cut off from the world, whose model is a script.

    with scripted_client("claude", [shell("touch made"), "Done."]) as model:
        subprocess.run(["claude", "-p", "Make a file."], ...)

Inside the block the test's PATH has that one agent, its home is a fresh one that leads it to `model`, and the calling
thread and all that it starts have no network but loopback.
"""

import json
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from autofix.agents.programs.catalog import PROGRAMS
from tests.support import tools
from tests.support.clients.network import loopback_only
from tests.support.model_server import Call, ModelServer
from tests.support.repos import write

# `.ci/agents` installs them here. An agent on the machine's own PATH is somebody's, and is never run.
INSTALLED = Path(os.environ.get("AUTOFIX_CI_TOOLS", "/opt/autofix-ci"), "agents", "bin")
KEY = "scripted-key"
_SHELL_TOOLS = ("exec_command", "shell_command", "Bash", "bash", "run_shell_command")


def shell(command):
    """A reply that calls whichever tool the agent offers for commands."""

    def reply(request):
        tool = _shell_tool(request)
        schema = tool.get("parameters") or tool.get("input_schema") or tool["parametersJsonSchema"]
        arguments = {"cmd" if "cmd" in schema["properties"] else "command": command}
        if "description" in schema.get("required", ()):
            arguments["description"] = "Run a command"
        return Call(tool["name"], arguments)

    return reply


def _shell_tool(request):
    for offer in request.body.get("tools") or ():
        for tool in offer.get("functionDeclarations") or [offer.get("function", offer)]:
            if tool.get("name") in _SHELL_TOOLS:
                return tool
    return None


def _codex(url):
    quiet = "check_for_update_on_startup = false\nanalytics.enabled = false\n"
    provider = f"""
        model = "gpt-5.2"
        model_provider = "scripted"
        [model_providers.scripted]
        name = "scripted"
        base_url = "{url}/v1"
        env_key = "CODEX_API_KEY"
        request_max_retries = 0
        stream_max_retries = 0
    """
    return {".codex/config.toml": quiet + provider}, {"CODEX_API_KEY": KEY}


def _claude(url):
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
    provider = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": KEY, "CLAUDE_CODE_MAX_RETRIES": "0"}
    return {}, quiet | provider | {"MCP_TIMEOUT": "120000"}


def _copilot(url):
    quiet = {"COPILOT_AUTO_UPDATE": "false", "COPILOT_OFFLINE": "true"}
    provider = {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_PROVIDER_API_KEY": KEY, "COPILOT_MODEL": "scripted"}
    return {}, quiet | provider


def _gemini(url):
    settings = {
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
        "model": {"name": "gemini-2.5-flash"},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    return {".gemini/settings.json": json.dumps(settings)}, {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}


def _opencode(url):
    model = {"cost": {"input": 1, "output": 2}, "limit": {"context": 200_000, "output": 8000}}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": dict.fromkeys(("scripted", "another"), model),
    }
    settings = {"model": "local/scripted", "provider": {"local": provider}}
    quiet = {f"OPENCODE_DISABLE_{what}": "1" for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")}
    return {".config/opencode/opencode.json": json.dumps(settings)}, quiet


def _litellm(url):
    return {"OPENAI_API_BASE": f"{url}/v1", "OPENAI_API_KEY": KEY, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}


def _aider(url):
    return {}, _litellm(url) | {"AIDER_MODEL": "gpt-4o", "AIDER_ANALYTICS": "false", "AIDER_CHECK_UPDATE": "false"}


def _mini(url):
    settings = {"MSWEA_MODEL_NAME": "openai/gpt-4o", "MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors"}
    return {}, _litellm(url) | settings


SET_UP = {
    "aider": _aider,
    "claude": _claude,
    "codex": _codex,
    "copilot": _copilot,
    "gemini": _gemini,
    "mini": _mini,
    "opencode": _opencode,
}


@contextmanager
def scripted_client(name, steps, *, logged_in=True, aside=lambda request: None):
    program = PROGRAMS[name].executable
    if not (INSTALLED / program).exists():
        missing = pytest.fail if tools.IN_CI else pytest.skip
        missing(f"{name} is not installed in {INSTALLED}: run `.ci/agents {name}`")
    home = Path(tempfile.mkdtemp(dir=Path.home()))
    (home / "bin").mkdir()
    (home / "tmp").mkdir()  # Codex wants its home outside the temporary folder
    (home / "bin" / program).symlink_to(INSTALLED / program)
    (home / ".gitconfig").symlink_to(Path.home() / ".gitconfig")

    def unscripted(request):
        """Agents also ask for titles and summaries. Only Aider works without tools."""
        return aside(request) if name == "aider" or _shell_tool(request) else "An aside"

    with loopback_only(), ModelServer(*steps, aside=unscripted) as model:
        files, variables = SET_UP[name](model.url.removesuffix("/v1"))
        write(home, files)
        variables |= {"HOME": str(home), "PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        variables["TMPDIR"] = str(home / "tmp")
        with pytest.MonkeyPatch.context() as patch:
            for proxy in [variable for variable in os.environ if variable.upper().endswith("_PROXY")]:
                patch.delenv(proxy)
            for variable, value in variables.items():
                if logged_in or value != KEY:
                    patch.setenv(variable, value)
            yield model
