"""Give an agent a home folder of its own, with links to the few things of the user's that it may use."""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from autofix.host import files

_MOVED_BY = {
    "~/.config/": "XDG_CONFIG_HOME",
    "~/.local/share/": "XDG_DATA_HOME",
    "~/.local/state/": "XDG_STATE_HOME",
    "~/.cache/": "XDG_CACHE_HOME",
}


def locate(names: Iterable[str]) -> dict[str, Path]:
    """Return where each `~/PATH` or `$VARIABLE/PATH` is on this machine, leaving out those that do not exist."""
    return {name: path for name, path in places(names).items() if path.exists()}


def places(names: Iterable[str]) -> dict[str, Path]:
    """Return where each name is or would be. One whose variable is not set has no place."""
    found = {}
    for name in names:
        path = Path(os.path.expandvars(name)).expanduser()
        for usual, variable in _MOVED_BY.items():
            if name.startswith(usual) and os.environ.get(variable):
                path = Path(os.environ[variable], name.removeprefix(usual))
        if path.is_absolute() and not Path.home().is_relative_to(path):
            found[name] = path
    return found


def fill(home: Path, temp: Path, state: Mapping[str, Path], shown: Iterable[Path]) -> None:
    """Link the agent's state and whatever else it is shown of the user's home, each under its usual name."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    links = {path.relative_to(Path.home()): path for path in shown if Path.home() in path.parents and path.exists()}
    for name, path in state.items():
        if name.startswith("~/"):
            # A file is copied, since programs save by renaming, which they cannot do in the user's home.
            links[Path(name[2:])] = path if path.is_dir() else Path(shutil.copy(path, temp))
    for place, target in sorted(links.items()):
        link = home.resolve() / place
        # Behind a link, ours or one that the agent left, lie the user's real files.
        if ".." in place.parts or not files.is_direct(link):
            continue
        link.parent.mkdir(parents=True, exist_ok=True)
        files.remove(link)
        link.symlink_to(target)
