"""Keep a repository's own agent settings from an agent that would obey them."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import quote, unquote

from autofix.host import files


@contextmanager
def settings_hidden(workspace: Path, patterns: Sequence[str], storage: Path, unapplied: Path) -> Iterator[None]:
    """Move what matches to `storage` while the block runs, and what the agent writes in its place to `unapplied`.

    The agent has not seen the repository's own file, so its version must not replace that.
    """
    _put_back(storage, workspace)  # a run that was killed has left them there
    originals = _matching(workspace, patterns)
    for path in originals:
        _move(path, workspace, storage)
    try:
        yield
    finally:
        # A new file that only a wildcard matches is the program's own cache or history.
        settings = {*originals, *_matching(workspace, [pattern for pattern in patterns if "*" not in pattern])}
        try:
            for path in _matching(workspace, patterns):
                if path in settings:
                    _move(path, workspace, unapplied)
                files.remove(path)
        finally:
            _put_back(storage, workspace)


def names_in(folder: Path) -> list[str]:
    """List the workspace paths of what was moved to this folder."""
    return sorted(unquote(path.name) for path in folder.glob("*"))


def _move(path: Path, workspace: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    place = folder / quote(str(path.relative_to(workspace)), safe="")
    files.remove(place)
    shutil.move(path, place)


def _matching(folder: Path, patterns: Sequence[str]) -> list[Path]:
    """Find what matches the patterns. A link on the way counts as the match and is never followed."""
    found = []
    for path in folder.iterdir():
        # In lower case, as a file system that ignores case would find them.
        split = (pattern.partition("/") for pattern in patterns)
        below = [rest for first, _, rest in split if fnmatchcase(path.name.lower(), first)]
        if "" in below or (below and path.is_symlink()):
            found.append(path)
        elif below and path.is_dir():
            found += _matching(path, below)
    return found


def _put_back(storage: Path, workspace: Path) -> None:
    for path in list(storage.glob("*")):
        place = Path(unquote(path.name))
        for parent in (workspace / name for name in reversed(place.parents[:-1])):
            if parent.is_symlink() or not parent.is_dir():
                files.remove(parent)
                parent.mkdir()
        files.remove(workspace / place)
        shutil.move(path, workspace / place)
