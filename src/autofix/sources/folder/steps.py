"""Turn the difference between two trees into steps on a folder, each of which can be taken back."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from autofix.contracts.errors import EnvironmentFault
from autofix.host.store import EXECUTABLE, SUBMODULE, SYMLINK, Change, Entry
from autofix.host.text import some
from autofix.sources.folder.items import FolderItem, read_item, same

_ANY_FOLDER = FolderItem(stat.S_IFDIR)


class WriteStep(NamedTuple):
    path: str
    old: FolderItem | None
    new: FolderItem | None


class SourceChanged(EnvironmentFault):
    def __init__(self, root: Path, paths: Sequence[str]) -> None:
        super().__init__(
            "source_changed",
            f"{root} has changed since the job copied it ({some(paths, 5)}), so the fix was not written back. "
            "Undo those changes and run `autofix retry`, or start a new job. `autofix diff` shows the fix.",
        )
        self.paths = paths


def plan(root: Path, changes: Sequence[Change]) -> list[WriteStep]:
    """Order the steps: removals first, from the inside out; then the rest, from the outside in."""
    umask = os.umask(0o077)
    os.umask(umask)
    steps = {change.path: _step(root, change, umask) for change in changes}
    growing = {parent for step in steps.values() if step.new for parent in _parents(step.path)}
    for folder in growing:
        if not same(found := read_item(root / folder), _ANY_FOLDER):
            if found and folder not in steps:
                raise SourceChanged(root, [folder])
            steps[folder] = WriteStep(folder, found, FolderItem(stat.S_IFDIR | 0o777 & ~umask))
    shrinking = {parent for step in steps.values() if not step.new for parent in _parents(step.path)}
    for folder in sorted(shrinking - growing - steps.keys(), reverse=True):
        if all(f"{folder}/{entry.name}" in steps for entry in (root / folder).iterdir()):
            steps[folder] = WriteStep(folder, read_item(root / folder), None)
    ordered = sorted(steps.values(), key=lambda step: step.path)
    return [*(step for step in reversed(ordered) if not step.new), *(step for step in ordered if step.new)]


def _step(root: Path, change: Change, umask: int) -> WriteStep:
    old = read_item(root / change.path)
    # Where the tree had nothing, an ignored file may be in the way. A folder must be empty by its turn.
    as_expected = old and old.oid == change.before.oid if change.before else not old or old.is_folder
    if not as_expected:
        raise SourceChanged(root, [change.path])
    new = FolderItem(_mode(change.after, old, umask), change.after.oid) if change.after else None
    return WriteStep(change.path, old, new)


def _mode(entry: Entry, old: FolderItem | None, umask: int) -> int:
    assert entry.mode != SUBMODULE  # the policy gate lets none through
    if entry.mode == SYMLINK:
        return stat.S_IFLNK | 0o777
    mode = old.mode if old and stat.S_ISREG(old.mode) else stat.S_IFREG | 0o666 & ~umask
    if (entry.mode == EXECUTABLE) == bool(mode & stat.S_IXUSR):
        return mode
    return mode | (mode & 0o444) >> 2 if entry.mode == EXECUTABLE else mode & ~0o111


def _parents(path: str) -> list[str]:
    return [str(parent) for parent in PurePosixPath(path).parents[:-1]]
