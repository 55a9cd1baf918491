"""Keep disk use in check. Unasked, only what can be rebuilt is removed."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from autofix.contracts.actions import PublicationStatus
from autofix.contracts.errors import AutofixError, InputError
from autofix.contracts.sources import SourceKind
from autofix.host import files, locks
from autofix.host.home import Home
from autofix.jobs.catalog import all_jobs
from autofix.jobs.folder import RECORD
from autofix.jobs.record import Job
from autofix.report.job_view import JobView
from autofix.runtime import local_workspaces

HOUR, DAY = 3600, 24 * 3600
CACHES = ("copies", "downloads", "mirrors", "cases", "series")
MOST_OF_EACH_CACHE, LONGEST_UNUSED, LONGEST_IDLE_WORKSPACE = 20, 30 * DAY, 3 * DAY
_OUR_NAMES = re.compile(r"[0-9a-f]{16,}(\.git)?|\d{6}-\d{6}-[0-9a-f]{6}")
MOST_COPIES = 3
"""Of one environment. Jobs that run side by side make more."""
_MOST_JOBS_LOOKED_AT = 100  # at each start, which must stay quick
_REMOVED = ".removed-"


@dataclass(frozen=True)
class Litter:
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
        """False if it is in use."""
        try:
            with ExitStack() as held:
                guards = [lock for lock in (self.path.with_suffix(".lock"), *self.path.glob("*.lock")) if lock.exists()]
                if not all(held.enter_context(locks.attempt(lock)) for lock in guards):
                    return False
                # Out of the way first, so that no other process finds half of it.
                doomed = self.path.rename(self.path.with_name(f"{_REMOVED}{time.time_ns()}"))
            files.remove(doomed)
        except FileNotFoundError:
            return False  # another process was quicker
        if self.path.parent.name == local_workspaces.FOLDER:
            local_workspaces.move_out(self.path)
        return True


def keep_in_bounds(home: Home) -> None:
    """Runs whenever a job starts."""
    with suppress(OSError):  # another job may be doing the same
        for litter in chain(
            _caches(home, MOST_OF_EACH_CACHE, HOUR),
            _surplus_in_pools(home),
            _workspaces(home, LONGEST_IDLE_WORKSPACE),
            _leftovers(home, HOUR),
        ):
            litter.remove()


def rebuildable(home: Home) -> list[Litter]:
    least_idle = HOUR if any(map(_is_being_worked_on, all_jobs(home))) else 0
    return [*_caches(home, 0, least_idle), *_workspaces(home, 0), *_leftovers(home, 0)]


def finished_jobs(home: Home, older_than: float) -> Iterator[Litter]:
    for job in all_jobs(home):
        with suppress(AutofixError):  # a record that cannot be read may hold anything
            view = JobView.of(job)
            is_over = (view.state.ended or view.state.cancelled) and not job.is_active()
            if is_over and not only_here(view) and time.time() - job.events()[-1].at.timestamp() >= older_than:
                yield Litter("job", job.folder)


def one_job(home: Home, job: Job) -> list[Litter]:
    if job.is_active():
        raise InputError("busy", f"Job {job.id} is running. Stop it with `autofix cancel --job {job.id}`.")
    places = [home.workspaces]
    with suppress(AutofixError):  # a damaged job can be removed too
        view = JobView.of(job)
        places += [Path(view.spec.workspaces)] if view.spec.workspaces else []
    workspaces = (place / job.id for place in places)
    return [*(Litter("workspace", path) for path in workspaces if path.is_dir()), Litter("job", job.folder)]


def only_here(view: JobView) -> str | None:
    """What would be lost with the job."""
    if any(delivery.backup for delivery in view.deliveries):
        return "the backup of your files"
    if view.flow.only_checks or not view.state.tasks_issued:
        return None
    if view.state.has_unsaved_work:
        return "work that an agent has not handed in"
    is_remote, delivered = view.spec.origin.kind is SourceKind.REMOTE, view.delivered
    is_elsewhere = not is_remote or view.status().publication_status is PublicationStatus.PUBLISHED
    return None if delivered and delivered == view.delivery and is_elsewhere else "a change that was not delivered"


def _caches(home: Home, most: int, least_idle: float) -> Iterator[Litter]:
    for name in CACHES:
        idle = {path: _idle_seconds(path) for path in _ours(home.cache / name)}
        for rank, path in enumerate(sorted(idle, key=idle.__getitem__)):
            if idle[path] >= (least_idle if rank >= most else LONGEST_UNUSED):
                yield Litter("cache", path)


def _surplus_in_pools(home: Home) -> Iterator[Litter]:
    for pool in _ours(home.cache / "copies"):
        yield from (Litter("leftover", path) for path in pool.glob(f"{_REMOVED}*"))
        for copy in pool.iterdir():
            if copy.name.isdigit() and int(copy.name) >= MOST_COPIES and _idle_seconds(copy) >= HOUR:
                yield Litter("cache", copy)


def _leftovers(home: Home, least_idle: float) -> Iterator[Litter]:
    """Of kills: a job that never began, and what was being removed."""
    for folder in (home.jobs, home.workspaces, *(home.cache / name for name in CACHES)):
        yield from (Litter("leftover", path) for path in folder.glob(f"{_REMOVED}[0-9]*"))
    # With a workspace or a log it did begin, and has lost its record: it may hold anything.
    for path in _ours(home.jobs, newest=_MOST_JOBS_LOOKED_AT if least_idle else None):
        has_begun = any(each.exists() for each in (path / RECORD, path / "logs", home.workspaces / path.name))
        if not has_begun and _idle_seconds(path) >= least_idle and not Job(path).is_active():
            yield Litter("leftover", path)


def _is_being_worked_on(job: Job) -> bool:
    """An agent that drives a job from outside holds no lock."""
    with suppress(AutofixError, FileNotFoundError):
        if _idle_seconds(job.folder / RECORD) < HOUR and (state := job.state()).open_tasks and not state.cancelled:
            return True
    return job.is_active()


def _workspaces(home: Home, least_idle: float) -> Iterator[Litter]:
    """Of jobs that are over. What an agent has not handed in exists nowhere else."""
    for path in _ours(home.workspaces):
        if _idle_seconds(path) < least_idle:
            continue
        job = Job(home.jobs / path.name)
        with suppress(AutofixError):
            state = job.state() if job.folder.exists() else None
            if not state or ((state.ended or state.cancelled) and not state.has_unsaved_work and not job.is_active()):
                yield Litter("workspace", path)


def _ours(folder: Path, newest: int | None = None) -> list[Path]:
    """--home may name a folder that already had a `workspaces` or a `cache` of the user's own."""
    names = sorted(filter(_OUR_NAMES.fullmatch, os.listdir(folder) if folder.is_dir() else ()), reverse=True)  # noqa: PTH208
    return [folder / name for name in names[:newest] if (folder / name).is_dir()]


def _idle_seconds(path: Path) -> float:
    try:
        return time.time() - max(each.lstat().st_mtime for each in (path, *path.glob("*")))
    except FileNotFoundError:
        return 0  # it is changing right now
