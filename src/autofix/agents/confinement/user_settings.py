"""Take back what an agent wrote into the user's settings, whose hooks would later run outside any sandbox."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from autofix.agents.base import Needs
from autofix.agents.confinement import home
from autofix.host import files, scratch
from autofix.host.sandbox.base import Access


@contextmanager
def user_settings_kept(needs: Needs, access: Access, unapplied: Path, say: Callable[[str], None]) -> Iterator[None]:
    """Guard the settings that the sandbox cannot make read-only, such as those that do not exist yet.

    The changed version moves to `unapplied`, so nothing is lost if it was the user who wrote it meanwhile.
    """
    places = dict.fromkeys(home.places(needs.settings).values())
    # The sandbox follows a link, and so leaves the link itself open to replacement.
    exposed = [path for path in places if path not in access.readable or path.is_symlink()]
    exposed = [path for path in exposed if path.parent in access.writable]
    with scratch.folder() as originals:
        for path in filter(os.path.lexists, exposed):
            _copy(path, originals / _flat(path))
        try:
            yield
        finally:
            for path in exposed:
                if _content(path) != _content(original := originals / _flat(path)):
                    _put_back(path, original, unapplied / _flat(path))
                    say(f"{path} changed while the agent worked, and was put back. The new one is in {unapplied}")


def _put_back(path: Path, original: Path, aside: Path) -> None:
    if os.path.lexists(path):
        aside.parent.mkdir(parents=True, exist_ok=True)
        files.remove(aside)
        shutil.move(path, aside)
    if os.path.lexists(original):
        _copy(original, path)


def _copy(source: Path, target: Path) -> None:
    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target, follow_symlinks=False)


def _content(path: Path) -> object:
    """Return what the path holds, following no link. An empty folder counts as nothing."""
    if path.is_symlink():
        return path.readlink()
    if path.is_dir():
        return {entry.name: held for entry in path.iterdir() if (held := _content(entry)) is not None} or None
    return path.read_bytes() if path.is_file() else None


def _flat(path: Path) -> str:
    return quote(str(path), safe="")
