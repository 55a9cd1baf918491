"""Give a new copy the files that set-up made in another, so that dependencies are installed only once.

The original may be running a project's code meanwhile. So only the files that were listed right after its set-up are
taken, and only while each has the change time that it had then.
"""

import json
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from autofix.host import files, stop

_LISTING = "set-up-files.json"


class NotClonable(Exception):
    """The original has changed since its set-up, or has a file that works only in its own folder."""


def list_files(folder: Path, paths: Iterable[str]) -> None:
    """Record these paths of a copy that was just set up. A folder must come before what it holds."""
    listing: dict[str, int | str | None] = {}
    for path in paths:
        status = os.lstat(full := f"{folder}/{path}")
        if stat.S_ISLNK(status.st_mode):
            listing[path] = str(Path(full).readlink())
        else:
            listing[path] = None if stat.S_ISDIR(status.st_mode) else status.st_ctime_ns
    files.write_atomically(folder / _LISTING, json.dumps(listing))


def has_listing(folder: Path) -> bool:
    return (folder / _LISTING).is_file()


def clone_files(original: Path, folder: Path) -> None:
    """Copy the listed files, with the new folder's path wherever they name the original's."""
    old, new = f"{original}/", f"{folder}/"
    try:
        for path, known in json.loads((original / _LISTING).read_bytes()).items():
            target = new + path.replace(old, new)  # a cache may repeat its sources' whole paths
            if known is None:
                stop.check()
                Path(target).mkdir(parents=True, exist_ok=True)
            elif isinstance(known, int):
                _clone_file(path, target, known, old, new)
            elif os.path.normpath(f"{path}/../{known}").startswith("../"):
                raise NotClonable(path)
            else:
                Path(target).symlink_to(known.replace(old, new))
    except (OSError, ValueError) as error:
        raise NotClonable(str(error)) from error


def _clone_file(path: str, target: str, change_time: int, old: str, new: str) -> None:
    # A run may have put a link or a pipe in the file's place.
    with os.fdopen(os.open(old + path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0) as source:
        if (status := os.fstat(source.fileno())).st_ctime_ns != change_time or not stat.S_ISREG(status.st_mode):
            raise NotClonable(path)
        original = source.read()
        # Python corrects the path in compiled code as it loads it.
        is_bytecode = path.startswith("env/") and path.endswith(".pyc")
        content = original if is_bytecode else files.relocated(original, old, new)
        if content is None or os.fstat(source.fileno()).st_ctime_ns != change_time:
            raise NotClonable(path)
    with os.fdopen(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, status.st_mode & 0o777), "wb") as stream:
        stream.write(content)
    if path.startswith("env/"):  # what was compiled from a file stays valid just as long as the file keeps its time
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns if content == original else 0))
