"""Keep a repository's own agent settings from an agent that would obey them."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from autofix.host import files


@contextmanager
def shelved(workspace: Path, patterns: Sequence[str], shelf: Path) -> Iterator[None]:
    """Within the block, what matches at the workspace's top lies on the shelf. Whatever takes its place is dropped."""
    _put_back(shelf, workspace)  # a run that was killed has left them there
    for path in _matching(workspace, patterns):
        shelf.mkdir(parents=True, exist_ok=True)
        shutil.move(path, shelf / path.name)
    try:
        yield
    finally:
        for path in _matching(workspace, patterns):
            files.remove(path)
        _put_back(shelf, workspace)


def _matching(workspace: Path, patterns: Sequence[str]) -> list[Path]:
    # In lower case, as a file system that ignores case would find them.
    return [path for path in workspace.iterdir() if any(map(Path(path.name.lower()).match, patterns))]


def _put_back(shelf: Path, workspace: Path) -> None:
    for path in list(shelf.glob("*")):
        files.remove(workspace / path.name)
        shutil.move(path, workspace / path.name)
