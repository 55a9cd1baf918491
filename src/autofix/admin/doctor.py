"""Check what autofix needs of this machine. Each problem comes with its remedy."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from autofix.agents import open_agent
from autofix.config.load import PROJECT_FILE, load, load_user_config
from autofix.config.presets import resolved
from autofix.config.settings import DeviceChoice, ProjectConfig
from autofix.contracts.errors import AutofixError, EnvironmentFault
from autofix.contracts.model import Model
from autofix.host.git import Git
from autofix.host.home import Home
from autofix.host.sandbox import choose_sandbox
from autofix.host.tools import require_tool
from autofix.mobile import sdks

OLDEST_GIT = (2, 32)
LEAST_FREE_BYTES = 2 * 1024**3


class Check(Model):
    name: str
    status: Literal["ok", "warning", "problem"]
    """A warning stops only some commands."""
    message: str


def run_checks(
    home: Home, folder: Path, sandbox: str | None = None, device: DeviceChoice | None = None
) -> Iterator[Check]:
    yield check("git", _git)
    yield check("storage", lambda: _storage(home))
    candidates = (path / PROJECT_FILE for path in (folder.resolve(), *folder.resolve().parents))
    project_file = next((path for path in candidates if path.is_file()), None)
    yield (config := check("config", lambda: _config(home, project_file)))
    if config.status == "ok":
        user = load_user_config(home.config_file)
        yield check("sandbox", lambda: choose_sandbox(sandbox or user.sandbox).described)
        yield check("agent", lambda: open_agent(resolved(user.agent, user.presets)).describe(), needed=False)
    yield check("identity", lambda: _identity(folder), needed=False)
    project = load(ProjectConfig, project_file) if project_file and config.status == "ok" else ProjectConfig()
    wanted = (device or DeviceChoice()).over(project.devices.preferred)
    for name, probe in sdks.tool_checks(folder, wanted).items():
        yield check(name, probe, needed=name in ("flutter", "node"))


def check(name: str, probe: Callable[[], str], *, needed: bool = True) -> Check:
    try:
        return Check(name=name, status="ok", message=probe())
    except AutofixError as error:
        return Check(name=name, status="problem" if needed else "warning", message=error.message)


def _git() -> str:
    require_tool("git", "Install it with your system's package manager.")
    version = Git(Path("/")).text("version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        raise EnvironmentFault("old_git", f"{version} is too old. Install {'.'.join(map(str, OLDEST_GIT))} or later.")
    return version


def _storage(home: Home) -> str:
    for folder in (home.root, home.cache):
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise EnvironmentFault("home_unusable", f"Cannot write to {existing}. Set AUTOFIX_HOME to another folder.")
        if (free := shutil.disk_usage(existing).free) < LEAST_FREE_BYTES:
            raise EnvironmentFault("disk_full", f"{existing} has {free / 1024**3:.1f} GB free. Run `autofix clean`.")
    return str(home.root)


def _config(home: Home, project_file: Path | None) -> str:
    load_user_config(home.config_file)
    if project_file:
        load(ProjectConfig, project_file)
    found = [str(path) for path in (home.config_file, project_file) if path and path.exists()]
    return ", ".join(found) or f"defaults; yours would be {home.config_file}"


def _identity(folder: Path) -> str:
    if identity := Git(folder).optional("var", "GIT_COMMITTER_IDENT"):
        return identity.rpartition(">")[0] + ">"
    remedy = "Set user.name and user.email with `git config --global`."
    raise EnvironmentFault("no_identity", f"git does not know who you are, so commits will be by autofix. {remedy}")
