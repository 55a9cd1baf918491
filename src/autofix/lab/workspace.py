"""An agent's own copy of the project. autofix reads its files and trusts nothing else in it."""

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.sources import LeftOutFile, LeftOutReason
from autofix.host import files
from autofix.host.store import FILE, SUBMODULE, Entry
from autofix.host.text import visible
from autofix.lab.copies import Copy, new_places, outermost
from autofix.lab.lab import Lab
from autofix.lab.stray_files import StrayFiles, may_be_handwritten

_GRANTED = "granted.json"
_EDITOR_FILES = (".DS_Store", ".aider*")
_MOST_NAMED_IN_A_FOLDER = 5


class Workspace(Copy):
    def __init__(self, folder: Path, lab: Lab) -> None:
        super().__init__(folder, lab.inputs)
        self.path = self.tree
        self.project_root = self.path / lab.project.root
        self.base = lab.base
        self._lab = lab
        self._unfinished = folder.with_name(f"{folder.name}.unfinished")
        """While the workspace is being built, this file names the tree that it is to hold."""

    @property
    def is_ready(self) -> bool:
        return super().is_ready and not self._unfinished.exists()

    def build(self, tree: str) -> None:
        """Check out the base commit, install its dependencies, and write the files of `tree` over it.

        If only its environment has gone, it keeps the files that it has.
        """
        if self._unfinished.exists():
            tree = self._unfinished.read_text()
        elif self._can_be_read:
            tree = self.freeze(tree)
        files.write_atomically(self._unfinished, tree)
        lab = self._lab
        with lab.pool.setting_up():
            originals = lab.pool.originals(lab.base)
            self.set_up(lab.base_commit, lab.base.id, self.path / ".git", lab.pool.downloads, originals=originals)
        self.switch(tree)
        self.take_up_grants()
        self._unfinished.unlink()

    def take_up_grants(self) -> None:
        """Bring in the files that are granted now, and take out those that no longer are."""
        granted = self._lab.settings.grants.files
        self.write({name: None for name in self._granted_earlier if name not in (*granted, *self._lab.base.entries)})
        files.write_atomically(self.folder / _GRANTED, json.dumps(granted))
        self.copy_granted_files()
        excluded = "".join(f"{pattern}\n" for pattern in self._never_part_of_a_change())
        if (info := self.path / ".git" / "info").resolve() == info:  # the agent's links must not redirect the write
            files.write_atomically(info / "exclude", os.fsencode(excluded))

    def reset(self, tree: str, start: str) -> None:
        """Make the files those of `tree`, keeping what is installed. `start` is as for `freeze`."""
        changes = self._lab.store.changes(self.freeze(start), tree)
        self.write({change.path: change.after for change in changes}, tree)

    def freeze(self, start: str, leftovers: Iterable[str] = ()) -> str:
        """Store the files as a tree, less the `leftovers` of test runs. The tree `start` says what is tracked."""
        if not self._can_be_read:
            raise EnvironmentFault("workspace_lost", f"The workspace {self.path} is gone. Run `autofix retry`.")
        ignored = [*self._never_part_of_a_change(), *map(_literal, leftovers)]
        return self._lab.store.freeze(self.path, start, ignored)

    def freeze_change(
        self, start: str, leftovers: Collection[str] = (), also_used_by: str = ""
    ) -> tuple[str, list[LeftOutFile]]:
        """Freeze what the agent meant to hand in, and list the new files that stay out of it.

        `also_used_by` is code that will join the change, and may need some of its files.
        """
        lab, store = self._lab, self._lab.store
        tree = lab.tree(self.freeze(start, leftovers))
        added = (change.path for change in store.changes(start, tree.id) if not change.before)
        new = [path for path in added if path not in lab.base]
        ignored = self._ignored_files(tree.entries, leftovers)
        folders = {path.rpartition("/")[0] for path in ignored}
        neighbours = [path for path in lab.base.entries if path.rpartition("/")[0] in folders]
        forced = self._ignored_by_git(neighbours)
        left_out = StrayFiles(lab.project, lab.base, tree).find(new, ignored, forced, also_used_by)
        frozen = tree.id
        if wanted := ignored.keys() - left_out.keys():
            # Git reads an ignored file once it is tracked, with whatever content.
            empty_files = dict.fromkeys(wanted, Entry(FILE, store.add_blob(b"")))
            frozen = self.freeze(store.overlay(frozen, empty_files), leftovers)
        frozen = store.overlay(frozen, dict.fromkeys(left_out.keys() - ignored.keys()))
        return frozen, _listed_briefly(left_out, {*lab.base.entries, *lab.tree(frozen).entries})

    def write(self, entries: Mapping[str, Entry | None], tree: str | None = None) -> None:
        """Write or remove files. The attributes of `tree`, by default the base, say how they are converted."""
        store = self._lab.store
        tree = store.overlay(tree or self._lab.base.id, entries)
        with store.checked_out(tree, (path for path, entry in entries.items() if entry)) as fresh:
            for path, entry in sorted(entries.items(), key=lambda item: item[1] is not None):
                file = self.path / path
                if not files.is_direct(file) or (entry and entry.mode == SUBMODULE):
                    continue  # the agent's links must not redirect the write
                if entry:
                    self._put(file, fresh / path)
                else:
                    files.remove(file)

    @property
    def _granted_earlier(self) -> list[str]:
        note = self.folder / _GRANTED
        return json.loads(note.read_bytes()) if note.exists() else []

    @property
    def _can_be_read(self) -> bool:
        with suppress(OSError, ValueError, KeyError, TypeError):
            self._never_part_of_a_change()
            return self.path.is_dir() and not self._unfinished.exists()
        return False

    def _ignored_files(self, frozen: Mapping[str, Entry], leftovers: Iterable[str]) -> dict[str, LeftOutReason]:
        """Find the files that a freeze passed over and that the agent may have written itself."""
        own = {path.rstrip("/") for path in (*self._installed_and_granted, *leftovers)}
        generated_patterns = GitIgnoreSpec.from_lines((*_EDITOR_FILES, *self._lab.project.leftovers))
        found: list[str] = []
        for parent, folders, names in os.walk(self.path):
            prefix = "".join(f"{part}/" for part in Path(parent).relative_to(self.path).parts)
            unseen = {name for name in (*folders, *names) if prefix + name not in frozen and prefix + name not in own}
            folders[:] = [name for name in folders if name in unseen and name not in (".git", "__pycache__")]
            found += (prefix + name for name in names if name in unseen and Path(parent, name).is_file())
        generated = set(generated_patterns.match_files(found))
        doubtful = [path for path in generated if may_be_handwritten(path)]
        by_git = self._ignored_by_git([path for path in found if path not in generated])
        return dict.fromkeys(doubtful, LeftOutReason.GENERATED) | dict.fromkeys(by_git, LeftOutReason.IGNORED)

    def _ignored_by_git(self, paths: list[str]) -> set[str]:
        return self._lab.store.ignored(self.path, paths, Path(os.devnull)) if paths else set()

    def _put(self, file: Path, original: Path) -> None:
        """Replace a file in one step, so that a kill leaves no gap or half a file to be taken for the agent's work."""
        staged = self.folder / "next-file"
        files.remove(staged)
        shutil.copy(original, staged, follow_symlinks=False)
        if file.is_dir():
            files.remove(file)
        file.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(file)

    @property
    def _installed_and_granted(self) -> tuple[str, ...]:
        return (*outermost(self.installed, self._lab.base), *self._granted_earlier)

    def _never_part_of_a_change(self) -> list[str]:
        return [*_EDITOR_FILES, *self._lab.project.leftovers, *map(_literal, self._installed_and_granted)]


def _listed_briefly(left_out: Mapping[str, LeftOutReason], kept: Collection[str]) -> list[LeftOutFile]:
    """List the files, with a new folder standing for its files if they are many."""
    places = new_places(left_out, kept) if left_out else {}
    sizes = Counter(places.values())
    named = {
        places[path] if sizes[places[path]] > _MOST_NAMED_IN_A_FOLDER else path: why for path, why in left_out.items()
    }
    return [LeftOutFile(path=visible(path), reason=reason) for path, reason in sorted(named.items())]


def _literal(path: str) -> str:
    """Return a gitignore pattern that matches just this path."""
    return "/" + re.sub(r"[\\*?\[\] ]", r"\\\g<0>", path).replace("\n", "?")
