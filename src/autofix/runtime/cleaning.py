"""Keep disk use in check. Unasked, only what can be rebuilt is removed."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from autofix.contracts.errors import AutofixError
from autofix.host import files, locks
from autofix.host.home import Home
from autofix.jobs.folder import RECORD
from autofix.jobs.record import Job
from autofix.runtime import local_workspaces

HOUR, DAY = 3600, 24 * 3600
CACHES = ("copies", "downloads", "mirrors", "cases", "series")
MOST_OF_EACH_CACHE, LONGEST_UNUSED, LONGEST_IDLE_WORKSPACE = 20, 30 * DAY, 3 * DAY
_OUR_NAMES = re.compile(r"[0-9a-f]{16,}(\.git)?|\d{6}-\d{6}-[0-9a-f]{6}")
MOST_COPIES = 3
"""How many check copies of one environment are kept. Jobs that run side by side make more."""
_MOST_JOBS_LOOKED_AT = 100  # at each start, which must stay quick
_REMOVED = ".removed-"


@dataclass(frozen=True)
class Removable:
    what: str
    path: Path

    @property
    def size(self) -> int:
        total = 0
        with suppress(FileNotFoundError):  # it is in use, or another process is removing it
            for path in (self.path, *self.path.rglob("*")):
                total += path.lstat().st_blocks * 512
        return total

    def remove(self) -> bool:
        """Remove the path unless it is in use, and say whether it was removed."""
        try:
            with ExitStack() as held:
                guards = [lock for lock in (self.path.with_suffix(".lock"), *self.path.glob("*.lock")) if lock.exists()]
                if not all(held.enter_context(locks.attempt(lock)) for lock in guards):
                    return False
                # Out of the way first, so that no other process finds half of it.
                renamed = self.path.rename(self.path.with_name(f"{_REMOVED}{time.time_ns()}"))
            files.remove(renamed)
        except FileNotFoundError:
            return False  # another process was quicker
        if self.path.parent.name == local_workspaces.FOLDER:
            local_workspaces.remove(self.path)
        return True


def keep_in_bounds(home: Home) -> None:
    """Remove old caches, workspaces and leftovers. This runs whenever a job starts."""
    with suppress(OSError):  # another job may be doing the same
        for removable in chain(
            unused_caches(home, MOST_OF_EACH_CACHE, HOUR),
            _surplus_in_pools(home),
            finished_workspaces(home, LONGEST_IDLE_WORKSPACE),
            leftovers(home, HOUR),
        ):
            removable.remove()


def unused_caches(home: Home, most: int, least_idle: float) -> Iterator[Removable]:
    for folder in _cache_folders(home):
        idle = {path: idle_seconds(path) for path in _ours(folder)}
        for rank, path in enumerate(sorted(idle, key=idle.__getitem__)):
            if idle[path] >= (least_idle if rank >= most else LONGEST_UNUSED):
                yield Removable("cache", path)


def _cache_folders(home: Home) -> list[Path]:
    return list(dict.fromkeys([home.copies, *(home.cache / name for name in CACHES)]))


def _surplus_in_pools(home: Home) -> Iterator[Removable]:
    for pool in _ours(home.copies):
        yield from (Removable("leftover", path) for path in pool.glob(f"{_REMOVED}*"))
        for copy in pool.iterdir():
            if copy.name.isdigit() and int(copy.name) >= MOST_COPIES and idle_seconds(copy) >= HOUR:
                yield Removable("cache", copy)


def leftovers(home: Home, least_idle: float) -> Iterator[Removable]:
    """Yield what killed processes left behind: jobs that never began, and half-removed folders."""
    for folder in (home.jobs, home.workspaces, *_cache_folders(home)):
        yield from (Removable("leftover", path) for path in folder.glob(f"{_REMOVED}[0-9]*"))
    # With a workspace or a log it did begin, and has lost its record: it may hold anything.
    for path in _ours(home.jobs, newest=_MOST_JOBS_LOOKED_AT if least_idle else None):
        has_begun = any(each.exists() for each in (path / RECORD, path / "logs", home.workspaces / path.name))
        if not has_begun and idle_seconds(path) >= least_idle and not Job(path).is_active():
            yield Removable("leftover", path)


def finished_workspaces(home: Home, least_idle: float) -> Iterator[Removable]:
    """Yield the workspaces of jobs that are over, but for those with work that was not handed in."""
    for path in _ours(home.workspaces):
        if idle_seconds(path) < least_idle:
            continue
        job = Job(home.jobs / path.name)
        with suppress(AutofixError):
            state = job.state() if job.folder.exists() else None
            if not state or ((state.ended or state.cancelled) and not state.has_unsaved_work and not job.is_active()):
                yield Removable("workspace", path)


def _ours(folder: Path, newest: int | None = None) -> list[Path]:
    """List the entries that autofix made. --home may name a folder with a `cache` of the user's own."""
    names = sorted(filter(_OUR_NAMES.fullmatch, os.listdir(folder) if folder.is_dir() else ()), reverse=True)  # noqa: PTH208
    return [folder / name for name in names[:newest] if (folder / name).is_dir()]


def idle_seconds(path: Path) -> float:
    try:
        return time.time() - max(each.lstat().st_mtime for each in (path, *path.glob("*")))
    except FileNotFoundError:
        return 0  # it is changing right now
