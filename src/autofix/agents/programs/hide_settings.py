"""Keep a repository's own agent settings from an agent that would obey them."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import quote, unquote

from autofix.host import files


@contextmanager
def shelved(workspace: Path, patterns: Sequence[str], shelf: Path) -> Iterator[None]:
    """Within the block, what matches lies on the shelf. Whatever takes its place is dropped."""
    _put_back(shelf, workspace)  # a run that was killed has left them there
    for path in _matching(workspace, patterns):
        shelf.mkdir(parents=True, exist_ok=True)
        shutil.move(path, shelf / quote(str(path.relative_to(workspace)), safe=""))
    try:
        yield
    finally:
        for path in _matching(workspace, patterns):
            files.remove(path)
        _put_back(shelf, workspace)


def _matching(folder: Path, patterns: Sequence[str]) -> list[Path]:
    """A link on the way to a match counts as the match: it may lead anywhere, so it is never followed."""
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


def _put_back(shelf: Path, workspace: Path) -> None:
    for path in list(shelf.glob("*")):
        place = Path(unquote(path.name))
        for parent in (workspace / name for name in reversed(place.parents[:-1])):
            if parent.is_symlink() or not parent.is_dir():
                files.remove(parent)
                parent.mkdir()
        files.remove(workspace / place)
        shutil.move(path, workspace / place)
