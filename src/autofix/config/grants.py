"""Spell grants as command-line options."""

import shlex
from pathlib import Path

from autofix.config.settings import Grants
from autofix.host.home import Home

OPTIONS = {
    "files": "--file",
    "env": "--env",
    "ports": "--port",
    "registry_env": "--registry-env",
    "registry_files": "--registry-file",
}
SET_BY_THE_SANDBOX = ("HOME", "PATH", "TMPDIR")


def as_options(grants: Grants) -> list[tuple[str, str]]:
    return [(OPTIONS[kind], str(value)) for kind, values in grants for value in values]


def grant_command(grants: Grants, home: Home, source: str) -> str:
    """Return the command that gives these grants, ready to be typed where autofix was started."""
    words = ["autofix", "config", "grant", *(word for option in as_options(grants) for word in option)]
    if not Path(source).is_absolute():
        words += ["--repo-url", source]
    elif not Path.cwd().is_relative_to(source):
        words += ["--source-path", source]
    if home != Home.locate():
        words += ["--home", str(home.root)]
    return shlex.join(words)
