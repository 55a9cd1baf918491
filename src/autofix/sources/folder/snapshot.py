"""Turn a plain folder into a tree. The tree's id is the folder's fingerprint."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from autofix.contracts.errors import InputError
from autofix.host import scratch
from autofix.host.credentials import is_credential
from autofix.host.store import Store

MOST_FILES = 200_000
MOST_BYTES = 2 << 30
_LEFT_OUT = Path(__file__).with_name("left-out.gitignore")
_MARKS_OF_A_GENERATED_FOLDER = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
_LEAVE_OUT = "name it in a .gitignore file there"


def snapshot(store: Store, root: Path, tracked: Iterable[str] = ()) -> str:
    """Store the folder's files as a tree. `tracked` paths are taken even if they are ignored."""
    paths, size = [], 0
    try:
        for path, status in _walk(store, root, tracked):
            _require_copyable(root, path, status.st_mode)
            paths.append(path)
            size += status.st_size
            if len(paths) > MOST_FILES or size > MOST_BYTES:
                limit = f"{MOST_FILES:,} files or {MOST_BYTES >> 30} GiB"
                remedy = f"Pass the project's own folder, and if it holds data that no test needs, {_LEAVE_OUT}."
                raise InputError("folder_too_large", f"{root} holds more than {limit}. {remedy}")
    except OSError as error:
        message = f"Cannot read {error.filename}: {error.strerror}. Fix that, or {_LEAVE_OUT}."
        raise InputError("unreadable_file", message) from error
    return store.tree_from(root, paths)


def _walk(store: Store, root: Path, tracked: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the files one depth at a time, so that git is asked once for each and no ignored folder is entered."""
    kept = {str(each) for path in tracked for each in (path, *PurePosixPath(path).parents)}
    level = [entry.name for entry in root.iterdir()]
    while level:
        ignored = store.ignored(root, level, _LEFT_OUT) - kept
        ignored |= _credentials(store, root, set(level) - ignored - kept)
        wanted, level = [path for path in level if path not in ignored], []
        for path in wanted:
            status = (root / path).lstat()
            if not stat.S_ISDIR(status.st_mode):
                yield path, status
            elif path in kept or not any((root / path / mark).exists() for mark in _MARKS_OF_A_GENERATED_FOLDER):
                level += (f"{path}/{entry.name}" for entry in (root / path).iterdir())


def _credentials(store: Store, root: Path, paths: set[str]) -> set[str]:
    """Pick out the credentials, which an agent would pass on to its model. A `!` line in a .gitignore keeps one."""
    found = [path for path in paths if is_credential(root, path)]
    if not found:
        return set()
    with scratch.folder() as folder:
        patterns = "".join("/" + re.sub(r"[\\*?\[ \n]", "?", path) + "\n" for path in found)
        (folder / "patterns").write_bytes(os.fsencode(patterns))
        return store.ignored(root, found, folder / "patterns")


def _require_copyable(root: Path, path: str, mode: int) -> None:
    file = root / path
    if stat.S_ISLNK(mode):
        # From a copy, even a way out that comes back in would lead to the original.
        target = file.readlink()
        leaves = target.is_absolute() or Path(os.path.normpath(Path(path).parent / target)).parts[:1] == ("..",)
        if leaves or not Path(os.path.realpath(file)).is_relative_to(root):
            remedy = f"Make it a relative link within {root}, or {_LEAVE_OUT}."
            raise InputError("escaping_link", f"The link {path} leads to {target}, outside any copy. {remedy}")
    elif not stat.S_ISREG(mode):
        raise InputError("special_file", f"{file} is a socket, pipe or device. Remove it, or {_LEAVE_OUT}.")
