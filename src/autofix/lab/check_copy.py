"""A check copy is kept between jobs and switched from tree to tree."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from autofix.checkout import Environment, SandboxedCheckout
from autofix.host import files, stop
from autofix.host.store import EXECUTABLE, FILE, Entry, has_digest
from autofix.host.tree import Tree
from autofix.lab import cloning
from autofix.lab.copies import Copy, CopyInputs, Stamps
from autofix.lab.inputs import build_digest, folders_of


@dataclass(frozen=True)
class History:
    """The commit and the tags that git shows in a copy."""

    commit: str
    tags: str


@dataclass
class Lease:
    checkout: SandboxedCheckout
    rewritten: list[str] = field(default_factory=list)
    created: list[str] = field(default_factory=list)
    """Both lists are filled in when the lease ends."""


@dataclass(frozen=True)
class _InstalledFolders:
    """The folders that set-up made, such as node_modules, as this process last saw them in the sealed copy."""

    seal: str
    folders: frozenset[str]
    stamps: Stamps


class CheckCopy(Copy):
    """A copy in which autofix runs tests. What a run does to it is undone, or else the copy is built again."""

    def __init__(self, folder: Path, inputs: CopyInputs) -> None:
        super().__init__(folder, inputs)
        self._regenerated = folder / "regenerated"
        self._seal = folder / "seal"
        self._remembered: _InstalledFolders | None = None

    def is_reusable(self, owner: str, history: History, tree: Tree) -> bool:
        """Tell whether the copy is undamaged, and is what set-up would build from this tree.

        No run can write the environment, so only a new owner looks for damage to it.
        """
        try:
            seal = self._seal.read_text()
            if self._remembered and self._remembered.seal != seal:
                self._remembered = None
            if not self.is_ready or seal != self._digest(stamps := self._stamps_between_runs()):
                return False
            self._remember(seal, stamps, tree.entries)
            if not self._was_set_up_for(owner, history, tree):
                return False
            return self._owner == owner or (self.folder / "env-seal").read_text() == self._environment_digest()
        except (OSError, ValueError):
            return False

    def is_clonable(self, owner: str, history: History, tree: Tree) -> bool:
        """Tell whether its set-up can serve another copy of this tree. It may be in use meanwhile."""
        try:
            return self.is_ready and cloning.has_listing(self.folder) and self._was_set_up_for(owner, history, tree)
        except (OSError, ValueError):
            return False

    def _was_set_up_for(self, owner: str, history: History, tree: Tree) -> bool:
        if self._owner not in (None, owner) and self.environment.is_incomplete:
            return False
        return (self.folder / "inputs").read_text() == self._inputs_digest(history, tree)

    def create(
        self,
        history: History,
        tree: Tree,
        downloads: Path | None,
        *,
        build_is_changed: bool = False,
        originals: Iterable[Copy] = (),
    ) -> None:
        self._remembered = None
        git_dir = self.env_dir / "git"
        self.set_up(history.commit, tree.id, git_dir, downloads, build_is_changed=build_is_changed, originals=originals)
        if self._regenerated.exists():
            self.switch(tree.id)  # a clone has yet to get the files that an install script rewrote
        (self.folder / "inputs").write_text(self._inputs_digest(history, tree))
        (self.folder / "history").write_text(repr(history))
        shutil.copytree(self.build_dir, self._build_seed, symlinks=True)
        if self.environment.is_movable:
            cloning.list_files(self.folder, self._made_by_set_up())
        (self.folder / "env-seal").write_text(self._environment_digest())
        self._write_seal(self.stamps(), tree.entries)

    def _made_by_set_up(self) -> Iterator[str]:
        yield from (f"tree/{path}" for path in self.installed)
        for folder in filter(Path.is_dir, (self.env_dir, self._build_seed, self._regenerated)):
            paths = (f"{folder.name}/{path}" for path in ("", *files.change_times(folder)))
            yield from (path for path in paths if not path.startswith("env/git/"))

    def switch(self, tree: str) -> None:
        super().switch(tree)
        for kept in self._regenerated.rglob("*"):
            target = self.tree / kept.relative_to(self._regenerated)
            if kept.is_file() and target.resolve() == target and target.is_file():
                shutil.copyfile(kept, target)

    @contextmanager
    def lease(self, tree: str, entries: dict[str, Entry], owner: str, history: History) -> Iterator[Lease]:
        self._seal.unlink()  # until the copy is clean again, so that a kill leaves it marked
        self._hand_over(owner)
        self.switch(tree)
        self._update_history(history)
        installed = self._remembered and self._remembered.folders
        if installed and not installed.isdisjoint(self._folders_to_write(entries)):
            self._remembered = None
        before = self._stamps_between_runs()
        with self.open_checkout() as checkout:
            checkout.tree_id, lease = tree, Lease(checkout)
            try:
                yield lease
            finally:
                with stop.postponed():  # or the copy would have to be set up again
                    self._restore(lease, before, entries, tree)

    def _after_set_up(self, tree: str, environment: Environment) -> None:
        """Save the committed files that an install script rewrote, so that they stay rewritten, as in a clone."""
        super()._after_set_up(tree, environment)
        if environment.built_from:
            manifests = self.inputs.project.environment_inputs(Tree(self.inputs.store, tree))
            written = set(self._git.records("diff-files", "--name-only", "-z")).intersection(environment.built_from)
            for path in written.difference(manifests, self.inputs.settings.grants.files):
                if (file := self.tree / path).resolve() == file and file.is_file():
                    files.write_atomically(self._regenerated / path, file.read_bytes())

    def _inputs_digest(self, history: History, tree: Tree) -> str:
        """Hash what set-up read of the tree, of git's history, and of what the user granted."""
        environment, grants = self.environment, self.inputs.settings.grants
        read: list[object] = [build_digest(self.inputs.project, environment, tree)]
        if ".git" in (*environment.built_from, *environment.version_from):
            read.append(history)
        if self.inputs.project.has_unlocked_versions():
            read.append(date.today())  # a fresh clone would get the releases made since
        if checkout := self.inputs.checkout:
            read += [(checkout / name).read_bytes() for name in grants.files if name in environment.built_from]
        if set(environment.built_from).difference(self.inputs.project.environment_inputs(tree) if grants.env else ()):
            read += map(os.environ.get, grants.env)
        return hashlib.sha256(repr(read).encode()).hexdigest()

    def _update_history(self, history: History) -> None:
        """Make git show this history, since the copy may have been made for an earlier base."""
        note = self.folder / "history"
        if not note.is_file() or note.read_text() != repr(history):
            files.remove(self.env_dir / "git")
            self._clone(history.commit, self.env_dir / "git")
            (self.folder / "env-seal").write_text(self._environment_digest())
            note.write_text(repr(history))

    def _restore(self, lease: Lease, before: Stamps, entries: dict[str, Entry], tree: str) -> None:
        after = self.stamps()
        touched = [path for path, stamp in before.items() if after.get(path) != stamp and not path.endswith("/")]
        new = [path for path in after if path not in before]
        pointers = self.inputs.store.lfs_pointers(tree, entries) if touched else {}
        with self.inputs.store.checked_out(tree, (path for path in touched if path in entries)) as fresh:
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
        granted = self.inputs.settings.grants.files
        if all(path in entries or path in granted for path in touched):
            self._write_seal(self.stamps() if touched else before, entries)

    def _write_seal(self, stamps: Stamps, entries: dict[str, Entry]) -> None:
        self._seal.write_text(seal := self._digest(stamps))
        self._remember(seal, stamps, entries)

    def _remember(self, seal: str, stamps: Stamps, entries: dict[str, Entry]) -> None:
        if self._remembered:
            self._remembered = replace(self._remembered, seal=seal)
            return
        made = {path for path in self.installed if path.endswith("/")} - self._folders_to_write(entries)
        folders = frozenset(it for it in made if it[: it.rfind("/", 0, -1) + 1] not in made)
        starts = tuple(folders)
        self._remembered = _InstalledFolders(seal, folders, {it: stamps[it] for it in stamps if it.startswith(starts)})

    def _folders_to_write(self, entries: dict[str, Entry]) -> set[str]:
        """Return the folders in which a switch to these entries may write."""
        parents = {path[: path.rfind("/") + 1] for path in (*entries, *self.inputs.settings.grants.files)}
        return {folder for parent in parents for folder in folders_of(parent)}

    def _stamps_between_runs(self) -> Stamps:
        """Return the stamps without walking the installed folders again. The walk after each run covers them."""
        if not (known := self._remembered):
            return self.stamps()
        return files.change_times(self.tree, without=known.folders) | known.stamps

    def _holds(self, fresh: Path, path: str, entry: Entry | None, lfs_digest: str | None) -> bool:
        """Tell whether a file that was written to still has the content that it has in the `fresh` checkout."""
        file = self.tree / path
        if entry is None or entry.mode not in (FILE, EXECUTABLE) or file.resolve() != file or not file.is_file():
            return False
        if lfs_digest and has_digest(file, lfs_digest):
            return True
        return file.stat().st_size == (fresh / path).stat().st_size and file.read_bytes() == (fresh / path).read_bytes()

    def _hand_over(self, owner: str) -> None:
        """If another job used this copy last, restore its build folder, so that one job cannot affect the next."""
        if self._owner not in (None, owner):
            files.remove(self.build_dir)
            shutil.copytree(self._build_seed, self.build_dir, symlinks=True)
        (self.folder / "owner").write_bytes(os.fsencode(owner))

    @property
    def _owner(self) -> str | None:
        note = self.folder / "owner"
        return os.fsdecode(note.read_bytes()) if note.is_file() else None

    def _digest(self, stamps: Stamps) -> str:
        """Hash the paths and the sum of the change times. A write can only raise that sum."""
        times = sum(stamps.values()) + (self.folder / "index").stat().st_ctime_ns
        return hashlib.sha256(os.fsencode("\0".join([*sorted(stamps), str(times)]))).hexdigest()

    def _environment_digest(self) -> str:
        """Hash the environment by sizes and write times. Change times move when a package manager links a file."""
        found = {}
        pending = [str(self.env_dir), str(self._build_seed)]
        for folder in pending:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    else:
                        status = entry.stat(follow_symlinks=False)
                        found[entry.path] = status.st_size, status.st_mtime_ns
        return hashlib.sha256(json.dumps(found, sort_keys=True).encode()).hexdigest()
