"""Keep a job's folder in the shared store, so that any worker can continue the job.

A checkpoint is a list of archives, each with the files that changed since the one before. Every worker that takes
the job writes under a new, higher term. One that finds a term above its own has been replaced, and stops.
"""

import os
import secrets
import sqlite3
import tarfile
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from autofix.contracts.errors import Stopped
from autofix.contracts.model import Model
from autofix.host import files, scratch
from autofix.jobs import events as ev
from autofix.jobs.folder import RECORD
from autofix.jobs.record import Job
from autofix.report.job_view import PUSH, STORE
from autofix.server.job_status import file_version
from autofix.server.shared_store import SharedStore


class CheckpointManifest(Model):
    archives: tuple[str, ...] = ()
    files: frozenset[str] = frozenset()


class Checkpoints:
    def __init__(self, store: SharedStore, folder: Path) -> None:
        """Take the job over from the worker that had it."""
        self._store, self._folder = store, folder
        self._terms = f"checkpoints/{folder.name}/terms"
        self._prefix = f"checkpoints/{folder.name}"
        last = max(store.listing(self._terms), default="0-")
        self._term = f"{int(last.partition('-')[0]) + 1:06}-{secrets.token_hex(4)}"
        store.write(f"{self._terms}/{self._term}", b"")
        self._manifest = CheckpointManifest()
        self._saved: dict[str, str | None] = {}
        self._job, self._events_saved = Job(folder), 0
        self._saving = threading.Lock()
        self.is_replaced = False

    def restore(self) -> None:
        """Replace the job's folder with the latest checkpoint, or remove it if there is none."""
        files.remove(self._folder)
        terms = reversed(self._store.listing(self._terms))
        manifests = (self._store.load(f"{self._terms}/{term}", CheckpointManifest) for term in terms)
        if not (found := next(filter(None, manifests), None)):
            return
        self._folder.mkdir(mode=0o700, parents=True)
        for name in found.archives:
            stored = self._store.filesystem.open(self._store.path(f"{self._prefix}/{name}"), "rb")
            with stored, tarfile.open(fileobj=stored, mode="r|gz") as archive:
                archive.extractall(self._folder, (each for each in archive if each.name in found.files), filter="data")
        self._manifest, self._saved = found, {name: self._stamp(name) for name in found.files}
        self._events_saved = len(self._job.events())
        _reopen_answered_steps(self._job)

    def save(self) -> None:
        """Write a checkpoint if the job has new events."""
        with self._saving:
            self._stop_if_replaced()
            if len(self._job.events()) != self._events_saved:
                self._write()
                # Either the next worker has read what was just written, or this one learns of it here.
                self._stop_if_replaced()

    def _stop_if_replaced(self) -> None:
        self.is_replaced = self.is_replaced or max(self._store.listing(self._terms)) > self._term
        if self.is_replaced:
            raise Stopped

    def _stamp(self, name: str) -> str | None:
        """Return a value that changes with the file. Git touches its packs and objects, but never changes one."""
        return name if name.startswith(f"{STORE}/objects/") else file_version(self._folder / name)

    def _write(self) -> None:
        name = f"{self._term}-{len(self._manifest.archives)}.tar.gz"
        with scratch.folder() as temp:
            packed, record = temp / name, temp / RECORD
            # The record is copied first, so all that it names is among the files.
            events, stamps = len(self._job.events()), dict.fromkeys([RECORD])
            with closing(sqlite3.connect(self._folder / RECORD, 60)) as live, closing(sqlite3.connect(record)) as copy:
                live.backup(copy)
            with tarfile.open(packed, "w:gz", compresslevel=1, dereference=True) as archive:
                archive.add(record, RECORD)
                for path in _files_of(self._folder):
                    stamp = self._stamp(relative := path.relative_to(self._folder).as_posix())
                    with suppress(FileNotFoundError):
                        if stamp != self._saved.get(relative):
                            archive.add(path, relative)
                        stamps[relative] = stamp
            self._store.filesystem.put_file(str(packed), self._store.path(f"{self._prefix}/{name}"))
        manifest = CheckpointManifest(archives=(*self._manifest.archives, name), files=frozenset(stamps))
        self._store.write(f"{self._terms}/{self._term}", manifest)
        self._manifest, self._saved, self._events_saved = manifest, stamps, events


class CheckpointedJob(Job):
    """A job that saves a checkpoint before it pushes, so that the next worker has the same commit and finds its PR."""

    def __init__(self, folder: Path, checkpoints: Checkpoints) -> None:
        super().__init__(folder)
        self._checkpoints = checkpoints

    def note(self, name: str, fact: Model) -> None:
        super().note(name, fact)
        if name == PUSH:
            try:
                self._checkpoints.save()
            except Exception as error:
                raise Stopped from error


def _files_of(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        # Built apps are large and can be built again. Git's refs come before the objects that they point to.
        folders[:] = sorted(set(folders) - ({"apps"} if Path(parent) == folder else set()), reverse=True)
        paths = (Path(parent, name) for name in names if not name.startswith(RECORD) and not name.endswith(".lock"))
        yield from (path for path in paths if not path.is_symlink())


def _reopen_answered_steps(job: Job) -> None:
    """Ask again for each answer whose files were not yet stored as a tree, because their workspace is gone."""
    state = job.state()
    for key, step in state.steps.items():
        if key.round == state.round and step.answer and not step.done:
            job.append(ev.Reopened(keys=(key,), feedback=step.feedback))
