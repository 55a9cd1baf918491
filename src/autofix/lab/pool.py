"""Check copies, kept between jobs and switched from tree to tree."""

import hashlib
import itertools
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from autofix.ecosystems.site import Site
from autofix.host import files, locks
from autofix.host.store import EXECUTABLE, FILE, Entry, has_digest
from autofix.lab.copies import Copy, Stamps


@dataclass
class Lease:
    site: Site
    rewritten: list[str] = field(default_factory=list)
    created: list[str] = field(default_factory=list)
    """Both are filled in when the lease ends."""


@contextmanager
def free_folder(pool: Path) -> Iterator[Path]:
    """The first copy's folder in the pool that nobody is using."""
    for number in itertools.count():
        with locks.attempt(pool / f"{number}.lock") as held:
            if held:
                yield pool / str(number)
                return


class CheckCopy(Copy):
    """Whatever a run does to it is noticed and undone; if it cannot be undone, the copy is built again."""

    def is_sound(self, owner: str) -> bool:
        """No run can write the environment, so only a new owner looks for damage to it."""
        try:
            if not self.is_ready or self._seal.read_text() != self._digest(self.stamps()):
                return False
            return self._owner == owner or (self.folder / "env-seal").read_text() == self._environment_digest()
        except (OSError, ValueError):
            return False

    def create(self, commit: str, tree: str, downloads: Path | None) -> None:
        self.build(commit, tree, self.env_dir / "git", downloads)
        shutil.copytree(self.build_dir, self.folder / "build-seed", symlinks=True)
        (self.folder / "env-seal").write_text(self._environment_digest())
        self._seal.write_text(self._digest(self.stamps()))

    @contextmanager
    def lease(self, tree: str, entries: dict[str, Entry], owner: str) -> Iterator[Lease]:
        self._seal.unlink()  # until the copy is clean again, so that a kill leaves it marked
        self._hand_over(owner)
        self.switch(tree)
        before = self.stamps()
        with self.site() as site:
            lease = Lease(site)
            try:
                yield lease
            finally:
                self._restore(lease, before, entries, tree)

    def _restore(self, lease: Lease, before: Stamps, entries: dict[str, Entry], tree: str) -> None:
        after = self.stamps()
        touched = [path for path, stamp in before.items() if after.get(path) != stamp and not path.endswith("/")]
        new = [path for path in after if path not in before]
        pointers = self.tools.store.lfs_pointers(tree, entries) if touched else {}
        with self.tools.store.checked_out(tree, (path for path in touched if path in entries)) as fresh:
            lease.rewritten = [
                path for path in touched if not self._holds(fresh, path, entries.get(path), pointers.get(path))
            ]
        lease.created = [path for path in new if not path.endswith("/")]
        for path in (*reversed(new), *touched):
            # A folder may have become a link since: never delete through one.
            if path in after:
                files.remove(self.tree / path)
        if touched:
            self.switch(tree)
        granted = self.tools.settings.grants.files
        if all(path in entries or path in granted for path in touched):
            self._seal.write_text(self._digest(self.stamps() if touched else before))

    def _holds(self, fresh: Path, path: str, entry: Entry | None, lfs_digest: str | None) -> bool:
        """Whether a file that was written to still has the content that it has in the `fresh` checkout."""
        file = self.tree / path
        if entry is None or entry.mode not in (FILE, EXECUTABLE) or file.resolve() != file or not file.is_file():
            return False
        if lfs_digest and has_digest(file, lfs_digest):
            return True
        return file.stat().st_size == (fresh / path).stat().st_size and file.read_bytes() == (fresh / path).read_bytes()

    def _hand_over(self, owner: str) -> None:
        """One job's code must not leave a poisoned compiler cache for the next."""
        if self._owner not in (None, owner):
            files.remove(self.build_dir)
            shutil.copytree(self.folder / "build-seed", self.build_dir, symlinks=True)
        (self.folder / "owner").write_bytes(os.fsencode(owner))

    @property
    def _owner(self) -> str | None:
        note = self.folder / "owner"
        return os.fsdecode(note.read_bytes()) if note.is_file() else None

    @property
    def _seal(self) -> Path:
        return self.folder / "seal"

    def _digest(self, stamps: Stamps) -> str:
        index = (self.folder / "index").stat().st_ctime_ns
        return hashlib.sha256(json.dumps([stamps, index], sort_keys=True).encode()).hexdigest()

    def _environment_digest(self) -> str:
        """Not by change times: a package manager links one file into many environments, and each link sets that."""
        found = {}
        pending = [str(self.env_dir), str(self.folder / "build-seed")]
        for folder in pending:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    else:
                        status = entry.stat(follow_symlinks=False)
                        found[entry.path] = status.st_size, status.st_mtime_ns
        return hashlib.sha256(json.dumps(found, sort_keys=True).encode()).hexdigest()
