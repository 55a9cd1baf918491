"""Keep disk use in check. Unasked, only what can be rebuilt is removed."""

import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from autofix.contracts.actions import PublicationStatus
from autofix.contracts.errors import AutofixError, InputError
from autofix.contracts.sources import SourceKind
from autofix.flows.standing import Standing
from autofix.host import files, locks
from autofix.host.home import Home
from autofix.jobs.catalog import all_jobs
from autofix.jobs.record import Job

HOUR, DAY = 3600, 24 * 3600
CACHES = ("copies", "downloads", "mirrors")
MOST_OF_EACH_CACHE, LONGEST_UNUSED, LONGEST_IDLE_WORKSPACE = 20, 30 * DAY, 3 * DAY
_OUR_NAMES = re.compile(r"[0-9a-f]{16,}(\.git)?|\d{6}-\d{6}-[0-9a-f]{6}|\.removed-\d+")


@dataclass(frozen=True)
class Litter:
    what: str
    path: Path

    @property
    def size(self) -> int:
        return sum(path.lstat().st_blocks * 512 for path in self.path.rglob("*"))

    def remove(self) -> bool:
        """False if it is in use."""
        guards = [self.path.with_suffix(".lock")] if self.what == "cache" else []
        with ExitStack() as held:
            if not all(held.enter_context(locks.attempt(lock)) for lock in (*guards, *self.path.glob("*.lock"))):
                return False
            # Out of the way first, so that no other process finds half of it.
            doomed = self.path.rename(self.path.with_name(f".removed-{time.time_ns()}"))
        files.remove(doomed)
        return True


def keep_in_bounds(home: Home) -> None:
    """Runs whenever a job starts."""
    with suppress(OSError):  # another job may be doing the same
        for litter in (*_caches(home, MOST_OF_EACH_CACHE, HOUR), *_workspaces(home, LONGEST_IDLE_WORKSPACE)):
            litter.remove()


def rebuildable(home: Home) -> list[Litter]:
    is_busy = any(job.is_active() for job in all_jobs(home))
    return [*_caches(home, 0, HOUR if is_busy else 0), *_workspaces(home, 0)]


def finished_jobs(home: Home, older_than: float) -> Iterator[Litter]:
    for job in all_jobs(home):
        with suppress(AutofixError):  # a record that cannot be read may hold anything
            now = Standing.of(job)
            is_over = (now.state.ended or now.state.cancelled) and not job.is_active()
            if is_over and not only_here(now) and time.time() - job.events()[-1].at.timestamp() >= older_than:
                yield Litter("job", job.folder)


def one_job(home: Home, job: Job) -> list[Litter]:
    if job.is_active():
        raise InputError("busy", f"Job {job.id} is running. Stop it with `autofix cancel --job {job.id}`.")
    workspaces = home.workspaces / job.id
    return [Litter("job", job.folder), *([Litter("workspace", workspaces)] if workspaces.is_dir() else [])]


def only_here(now: Standing) -> str | None:
    """What would be lost with the job."""
    if any(delivery.backup for delivery in now.deliveries):
        return "the backup of your files"
    if now.spec.existing or not now.state.tasks_issued:
        return None
    is_remote, delivered = now.spec.origin.kind is SourceKind.REMOTE, now.delivered
    is_elsewhere = not is_remote or now.status().publication_status is PublicationStatus.PUBLISHED
    return None if delivered and delivered == now.delivery and is_elsewhere else "a change that was not delivered"


def _caches(home: Home, most: int, least_idle: float) -> Iterator[Litter]:
    for name in CACHES:
        idle = {path: _idle_seconds(path) for path in _ours(home.cache / name)}
        for rank, path in enumerate(sorted(idle, key=idle.__getitem__)):
            if idle[path] >= (least_idle if rank >= most else LONGEST_UNUSED):
                yield Litter("cache", path)


def _workspaces(home: Home, least_idle: float) -> Iterator[Litter]:
    """Of jobs that are over. What an agent has not handed in exists nowhere else."""
    for path in _ours(home.workspaces):
        if _idle_seconds(path) < least_idle:
            continue
        job = Job(home.jobs / path.name)
        with suppress(AutofixError):
            state = job.state() if job.folder.exists() else None
            unsaved = state and any(step.task or (step.answer and not step.done) for step in state.steps.values())
            if not state or ((state.ended or state.cancelled) and not unsaved and not job.is_active()):
                yield Litter("workspace", path)


def _ours(folder: Path) -> list[Path]:
    """--home may name a folder that already had a `workspaces` or a `cache` of the user's own."""
    return [path for path in folder.glob("*") if _OUR_NAMES.fullmatch(path.name) and path.is_dir()]


def _idle_seconds(folder: Path) -> float:
    return time.time() - max(path.lstat().st_mtime for path in (folder, *folder.glob("*")))
