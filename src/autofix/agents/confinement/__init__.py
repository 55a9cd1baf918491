"""Decide what a launched agent may read, write and connect to, and which variables it gets."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from autofix.agents.base import Needs
from autofix.agents.confinement import home
from autofix.agents.confinement.endpoints import ports_for
from autofix.agents.confinement.program_files import command_folders, own_programs, temp_folders, user_tools
from autofix.config.settings import AgentAccess
from autofix.host import redact
from autofix.host.credentials import LOCATION_VARIABLES, credentials_in, is_secret_variable
from autofix.host.sandbox.base import Access, Confinement, Sandbox
from autofix.host.tools import network_variables

# People's own files, mounted secrets, and the sockets of key rings, ssh agents and container engines.
_PRIVATE_FOLDERS = (
    "/home", "/root", "/Users", "/mnt/c/Users", "/run", "/var/run", "/var/tmp", "/var/folders",
    "/secrets", "/vault/secrets", "/Library/Keychains",
)  # fmt: skip
_FOLDER_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR")
# The system's git settings may name a credential helper. Commits in a workspace are never delivered.
_GIT_VARIABLES = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    **{f"GIT_{role}_NAME": "Agent" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "agent@autofix.invalid" for role in ("AUTHOR", "COMMITTER")},
}
_SHORTEST_KEY = 16  # a local model's key is often a plain word, which must not be masked everywhere


@dataclass(frozen=True)
class TaskFolders:
    """The folders of one task."""

    home: Path
    """This becomes the agent's HOME."""
    temp: Path
    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    source: tuple[Path, ...] = ()
    """These are never writable, and are readable only if the agent's own script lies there."""
    forbidden: tuple[Path, ...] = ()
    """These stay hidden, whatever the user's `agent_access` opens."""


def confine(sandbox: Sandbox, needs: Needs, places: TaskFolders, opened: AgentAccess) -> Confinement:
    """Give the agent the web, the machine's programs and its own login, but nothing else of the user's."""
    variables = _variables((*needs.keys, *opened.env))
    keys = [name for name, value in variables.items() if is_secret_variable(name, value)]
    for value in (*(variables[name] for name in keys), *needs.logins.values()):
        if len(value) >= _SHORTEST_KEY and not value.startswith("/"):
            redact.register(value)

    state = home.locate(needs.state)
    user_writes = _outside(map(_expanded, opened.write), (*places.forbidden, *places.source))
    writable = (places.home, places.temp, *places.writable, *user_writes, *filter(Path.is_dir, state.values()))
    private = (Path.home(), *temp_folders(), *map(Path, _PRIVATE_FOLDERS), *_paths_in(_FOLDER_VARIABLES))
    credentials = _credentials_named_by(os.environ.keys() - variables.keys())

    asked = [*map(_expanded, opened.read), *filter(Path.is_file, _paths_in(keys)), *_paths_in(network_variables())]
    beside = [path for argv in needs.commands for path in command_folders(argv, variables, places.source, writable)]
    beside = _outside(beside, (*places.forbidden, *credentials, *writable))
    programs = own_programs(needs)
    tools = [*user_tools((*private, *places.source)), *programs]
    # The agent's own script is shown wherever it lies.
    shown = [*_outside([*tools, *beside, *asked], places.forbidden), *filter(Path.is_file, programs)]
    shown = _outside(shown, writable)
    distinct = set(beside)
    for folder in (path for path in distinct if distinct.isdisjoint(path.parents)):  # only the outermost
        credentials += credentials_in(folder, skipping={*private, *places.forbidden})
    # Without mounts, Landlock could protect these only by forbidding every new file beside them.
    settings = () if sandbox.name == "landlock-ports" else home.locate(needs.settings).values()

    readable = (*places.readable, *shown, *settings)
    hidden = (*private, *places.source, *places.forbidden, *_outside(credentials, (*asked, *writable)))
    ports = ports_for(needs, variables | network_variables(), opened)
    access = Access(
        reads_everywhere=True,
        writable=writable,
        readable=readable,
        hidden=hidden,
        network=opened.network,
        host_ports=ports.here,
        web_ports=ports.elsewhere,
    )
    home.fill(places.home, places.temp, state, (*shown, *user_writes))
    variables |= network_variables() | _GIT_VARIABLES | dict(needs.logins)
    variables["HOME"] = str(Path.home() if Path.home() in (*user_writes, *asked) else places.home)
    variables["TMPDIR"] = variables["CLAUDE_CODE_TMPDIR"] = str(places.temp)  # Claude Code ignores the first
    return Confinement(sandbox, access, variables)


def _variables(allowed: Sequence[str]) -> dict[str, str]:
    """Return the user's variables, without those that look secret or lead back to the user's settings."""
    return {
        name: value
        for name, value in os.environ.items()
        if any(fnmatchcase(name, pattern) for pattern in allowed)
        or not (name.startswith(("GIT_", "XDG_")) or is_secret_variable(name, value))
    }


def _credentials_named_by(withheld: set[str]) -> list[Path]:
    """Return the key files, settings and sockets that these variables point to."""
    locations = {name for name in withheld if name.upper() in LOCATION_VARIABLES}
    secrets = {name for name in withheld if is_secret_variable(name, "")}
    return [*_paths_in(locations), *filter(Path.is_file, _paths_in(secrets))]


def _expanded(path: str) -> Path:
    return Path(path).expanduser().absolute()


def _paths_in(names: Iterable[str]) -> list[Path]:
    """Return the existing paths that these variables name."""
    words = (word for name in names for word in os.environ.get(name, "").split(os.pathsep))
    paths = (Path(word) for word in words if word.startswith("/") and os.path.exists(word))  # noqa: PTH110 (any text)
    return [path for path in paths if not path.resolve().is_relative_to("/dev") and path.resolve() != Path("/")]


def _outside(paths: Iterable[Path], folders: Iterable[Path]) -> list[Path]:
    real = {os.path.realpath(folder) for folder in folders}
    places = {path: Path(os.path.realpath(path)) for path in paths}
    return [path for path, place in places.items() if real.isdisjoint(map(str, (place, *place.parents)))]
