"""File operations that must survive a crash or a hostile folder."""

import os
import re
import shutil
import stat
import tempfile
import threading
from collections.abc import Callable, Container, Iterator
from pathlib import Path

from autofix.contracts.errors import InputError

# Threads that walk at once hand the interpreter to each other at every file, which costs more than waiting.
_ONE_WALK = threading.Lock()


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


def remove(path: Path) -> None:
    """Remove a file, link or folder, even one that a tool left read-only. Follows no link."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(stat.S_IRWXU)
        for parent, names, _ in os.walk(path):
            for folder in (Path(parent, name) for name in names):
                if not folder.is_symlink():
                    folder.chmod(stat.S_IRWXU)
        shutil.rmtree(path)


def under(folder: Path, is_skipped: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield every file below the folder, without looking into the folders that `is_skipped` names."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_skipped(Path(parent, name))]
        yield from (Path(parent, name) for name in names)


def change_times(top: Path, without: Container[str] = ()) -> dict[str, int]:
    """Map each path outside the folder `.git` to its change time, which no process can set back.

    A folder's path ends in a slash, has no time, and comes before what it holds. Those in `without` are left out.
    """
    found: dict[str, int] = {}
    pending = [""]
    with _ONE_WALK:
        while pending:
            prefix = pending.pop()
            folder = top / prefix
            if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
                folder.chmod(0o755)
            with os.scandir(folder) as entries:
                for entry in entries:
                    path = prefix + entry.name
                    if not entry.is_dir(follow_symlinks=False):
                        found[path] = entry.stat(follow_symlinks=False).st_ctime_ns
                    elif path != ".git" and f"{path}/" not in without:
                        found[f"{path}/"] = 0
                        pending.append(f"{path}/")
    return found


def relocated(content: bytes, old: str, new: str) -> bytes | None:
    """Return a file's content with one folder's path in place of another's, or None if that could break the file."""
    if old == new:
        return content
    if not re.fullmatch(r"[\w./+-]+", old + new, re.ASCII):  # a file would spell such a path with escapes
        return None
    if old.encode() not in content:
        return content
    return None if b"\0" in content else content.replace(old.encode(), new.encode())


def is_direct(path: Path) -> bool:
    """Tell whether no link lies on the way to the path. Such a link could redirect a write."""
    return Path(os.path.realpath(path.parent)) == path.parent


def is_plain(path: Path) -> bool:
    """Tell whether the file exists, and is neither a link nor behind one."""
    return path.is_file() and path.resolve() == path


def read_limited(path: Path, limit: int, what: str) -> bytes:
    try:
        with path.open("rb") as stream:
            content = stream.read(limit + 1)
    except OSError as error:
        raise InputError("unreadable_file", f"Cannot read {what} {path}: {error.strerror}. Check the path.") from error
    if len(content) > limit:
        raise InputError("file_too_large", f"{path} is over the {limit // 1024:,} KiB limit for {what}. Shorten it.")
    return content


def read_start(path: Path, limit: int = 256 * 1024) -> str:
    """Return the first bytes of a file as text, or an empty string if it cannot be read."""
    try:
        with path.open("rb") as stream:
            return stream.read(limit).decode("utf-8-sig", errors="replace")
    except OSError:
        return ""
