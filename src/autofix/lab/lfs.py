"""Fill in Git LFS content from the user's local objects. No filter runs and nothing is downloaded."""

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from autofix.host import files
from autofix.host.git import Git
from autofix.host.store import EXECUTABLE, Entry, Store


def local_objects(pointers: Mapping[str, str], own: Git | None) -> dict[str, Path]:
    """Find the user's object for each pointer. Those without one stay pointers, as in the user's own checkout."""
    if not pointers or not own or not (git_dir := own.optional("rev-parse", "--git-common-dir")):
        return {}
    storage = own.cwd / git_dir / (own.optional("config", "lfs.storage") or "lfs") / "objects"
    objects = {path: storage / digest[:2] / digest[2:4] / digest for path, digest in pointers.items()}
    return {path: found for path, found in objects.items() if found.is_file()}


def hide_from_status(clone: Store, commit: str, folder: Path) -> None:
    """Hide filled files from `git status` in a copy, which has no LFS filter and would show them all as modified."""
    if pointers := clone.lfs_pointers(commit, clone.entries(commit)):
        paths = os.fsencode("\0".join(pointers))
        clone.git.in_work_tree(folder).raw("update-index", "--assume-unchanged", "-z", "--stdin", stdin=paths)


class FilledFiles:
    """The files that were filled in, so that a switch of trees copies only what differs."""

    def __init__(self, folder: Path, note: Path) -> None:
        self._folder = folder.resolve()
        self._note = note

    def clear(self, keep: Mapping[str, Path]) -> None:
        for path in self._stamps().keys() - keep.keys():
            if files.is_direct(self._folder / path):
                files.remove(self._folder / path)

    def fill(self, objects: Mapping[str, Path], entries: Mapping[str, Entry]) -> None:
        before, after = self._stamps(), {}
        for path, source in objects.items():
            target = self._folder / path
            if not files.is_direct(target):
                continue
            if not target.is_file() or before.get(path) != _stamp(target, source, entries[path]):
                target.parent.mkdir(parents=True, exist_ok=True)
                files.remove(target)
                shutil.copyfile(source, target)  # a hard link would let a test write to the user's object
                target.chmod(0o755 if entries[path].mode == EXECUTABLE else 0o644)
            after[path] = _stamp(target, source, entries[path])
        if after != before:
            files.write_atomically(self._note, json.dumps(after))

    def _stamps(self) -> dict[str, str]:
        return dict(json.loads(self._note.read_bytes())) if self._note.is_file() else {}


def _stamp(target: Path, source: Path, entry: Entry) -> str:
    return f"{source.name} {entry.mode} {target.lstat().st_ctime_ns}"
