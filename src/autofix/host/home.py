"""The folders in which autofix keeps its jobs, configuration and caches."""

import hashlib
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import platformdirs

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

        Globs, linters and projects' own code pass over what lies below a hidden folder such as `.cache`, where
        nobody keeps a clone. So the copies leave a hidden cache, if there is a private place that can run programs.
        """
        if any(part.startswith(".") for part in self.cache.parts):
            own = LASTING_TEMP.resolve() / f"autofix-{os.getuid()}"
            with suppress(OSError):
                own.mkdir(mode=0o700, exist_ok=True)
                found = own.lstat()
                is_private = found.st_uid == os.getuid() and stat.S_ISDIR(found.st_mode) and not found.st_mode & 0o077
                if is_private and not os.statvfs(own).f_flag & getattr(os, "ST_NOEXEC", 0):
                    return own / hashlib.sha256(bytes(self.cache)).hexdigest()[:12]
        return self.cache / "copies"

    @property
    def jobs(self) -> Path:
        return self.root / "jobs"

    @property
    def workspaces(self) -> Path:
        return self.root / "workspaces"

    @property
    def server(self) -> Path:
        """Return the folder with the secrets and the database of `autofix serve`."""
        return self.root / "server"

    @property
    def locks(self) -> Path:
        return self.root / "locks"
