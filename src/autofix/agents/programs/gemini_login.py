"""Let Gemini CLI log in by variables over ACP, where it heeds only the method in its settings file.

ACP's `authenticate` does not serve: it saves the method in the user's settings, which the agent may not write.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from autofix.agents.confinement import home
from autofix.agents.programs.agent_run import AgentRun
from autofix.agents.programs.needs import read_settings
from autofix.host import files
from autofix.host.parsing import table

# In the order in which Gemini CLI tries them outside ACP.
_METHODS = {
    "GOOGLE_GENAI_USE_GCA": "oauth-personal",
    "GOOGLE_GENAI_USE_VERTEXAI": "vertex-ai",
    "GOOGLE_GEMINI_BASE_URL": "gateway",
    "GEMINI_API_KEY": "gemini-api-key",
}


def name_method(run: AgentRun) -> None:
    """If the user has chosen no method, run on a copy of their settings with the one that the variables name."""
    variables = run.confinement.variables
    usual = [*home.places(run.program.state).values()][-1]
    settings = read_settings(usual / "settings.json")
    login = table(settings, "security", "auth")
    method = _method_in({**_read_variables(usual / ".env"), **variables})
    if login.get("selectedType") or not method:
        return
    # Its conversations last as long as this folder. We add nothing to the user's real home.
    parent = variables["TMPDIR"] if Path(variables["HOME"]) == Path.home() else variables["HOME"]
    own = Path(parent).resolve() / "gemini-home" / ".gemini"
    if not files.is_direct(own / "settings.json"):  # the agent has left a link on the way
        files.remove(own.parent)
    settings["security"] = {**table(settings, "security"), "auth": {**login, "selectedType": method}}
    files.write_atomically(own / "settings.json", json.dumps(settings))
    for entry in usual.glob("*"):
        if not ((link := own / entry.name).exists() or link.is_symlink()):
            link.symlink_to(entry)
    run.variables["GEMINI_CLI_HOME"] = str(own.parent)


def _method_in(variables: Mapping[str, str]) -> str | None:
    names = {name for name, value in variables.items() if (value == "true" if "_USE_" in name else value)}
    return next((method for name, method in _METHODS.items() if name in names), None)


def _read_variables(file: Path) -> dict[str, str]:
    pairs = (line.removeprefix("export ").partition("=") for line in files.read_start(file).splitlines())
    return {name.strip(): value.strip(" \"'") for name, _, value in pairs}
