"""The folders in which autofix keeps its jobs, configuration and caches."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs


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
