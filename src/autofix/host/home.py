"""The folders in which autofix keeps its jobs, configuration and caches."""

import hashlib
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import platformdirs

from autofix.host import scratch

LASTING_TEMP = Path("/var/tmp")


@dataclass(frozen=True)
class Home:
    root: Path
    config_file: Path
    cache: Path
    """Everything here can be rebuilt."""

    @classmethod
    def locate(cls, chosen: Path | None = None) -> "Home":
        """Use one folder for everything if the user names one, and else the platform's usual places."""
        if named := chosen or os.environ.get("AUTOFIX_HOME"):
            root = config = Path(named).expanduser()
            cache = root / "cache"
        else:
            root = platformdirs.user_state_path("autofix")
            config = platformdirs.user_config_path("autofix")
            cache = platformdirs.user_cache_path("autofix")
        cache = Path(os.environ.get("AUTOFIX_CACHE") or cache)
        return cls(root.resolve(), config.resolve() / "config.yml", cache.resolve())

    @cached_property
    def copies(self) -> Path:
        """Return the folder of the check copies.

        They leave the usual cache for the reason that `_outside_home` gives. They also leave one below a hidden folder,
        because globs, linters and projects' own code pass over what lies there.
        """
        is_usual = self.cache == platformdirs.user_cache_path("autofix").resolve()
        is_hidden = any(part.startswith(".") for part in self.cache.parts)
        return (_outside_home(self.cache) if is_usual or is_hidden else None) or self.cache / "copies"

    @property
    def jobs(self) -> Path:
        return self.root / "jobs"

    @cached_property
    def workspaces(self) -> Path:
        """Return the folder of the agents' workspaces. If the root has one, it may hold work, and so stays in use."""
        inside = self.root / "workspaces"
        is_usual = self.root == platformdirs.user_state_path("autofix").resolve()
        return (_outside_home(inside) if is_usual and not inside.exists() else None) or inside

    @property
    def server(self) -> Path:
        """Return the folder with the secrets and the database of `autofix serve`."""
        return self.root / "server"

    @property
    def locks(self) -> Path:
        return self.root / "locks"


def _outside_home(folder: Path) -> Path | None:
    """Return a private place for the folder's content that can run programs, or None if there is none.

    Yarn, Cargo and others look for settings in every folder above a project. Landlock and macOS let them see that
    `~/.npmrc` exists but not read it, and they stop at that. So projects are not run below the user's home folder.
    """
    own = LASTING_TEMP.resolve() / f"autofix-{os.getuid()}"
    with suppress(OSError):
        own.mkdir(mode=0o700, exist_ok=True)
        found = own.lstat()
        is_private = found.st_uid == os.getuid() and stat.S_ISDIR(found.st_mode) and not found.st_mode & 0o077
        if is_private and scratch.can_run_programs(own):
            return own / hashlib.sha256(bytes(folder)).hexdigest()[:12]
    return None
