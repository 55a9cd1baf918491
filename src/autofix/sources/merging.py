"""Work out what the user's files must hold to have a fix, with their own edits kept. Nothing is written here."""

import os
import stat
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autofix.host import scratch
from autofix.host.git import Git
from autofix.host.store import EXECUTABLE, FILE, SYMLINK, Change, Entry, Store
from autofix.sources.folder.items import FolderItem, blob_id, read_item

# The temporary index is a plain one, whatever the user's own is like.
_PLAIN_INDEX = ("core.splitIndex", "core.sparseCheckout", "core.ignoreStat", "core.safecrlf", "index.sparse")


@dataclass
class Merge:
    changes: list[Change] = field(default_factory=list)
    """Their ids stand for the bytes on disk, which differ from git's where line endings or filters apply."""
    contents: dict[str, bytes] = field(default_factory=dict)
    """This holds the bytes to write, by id."""
    conflicts: list[str] = field(default_factory=list)
    """Each names a file and says why the fix does not fit it."""


class _ConflictError(Exception):
    """Both sides changed the same thing. The message says what the user's side did."""


def merge(git: Git, store: Store, base: str, trees: Sequence[str]) -> Merge:
    """Merge the last of `trees` into the files at `git.cwd`. The others are earlier rounds, which may be there."""
    git = git.having(GIT_OBJECT_DIRECTORY=store.path / "objects")  # adds nothing to the user's repository
    paths = sorted({change.path for tree in trees for change in store.changes(base, tree)})
    original, *earlier, fixed = (store.entries(store.tree_of(tree)) for tree in (base, *trees))
    on_disk = {path: item for path in paths if (item := read_item(git.cwd / path)) and item.oid}
    own = _as_git_would_add(git, {path: original.get(path) or fixed.get(path) for path in on_disk})
    result = Merge()
    for path in paths:
        ours, theirs, item = own.get(path), fixed.get(path), on_disk.get(path)
        ancestor = _ancestor(store, ours, original.get(path), [each.get(path) for each in earlier])
        try:
            merged = _merge_entries(store, ancestor, ours, theirs)
        except _ConflictError as conflict:
            # A filter need not give back the blob that it was given, so compare the bytes on disk as well.
            if not (item and theirs and item.oid == blob_id(_as_checked_out(git, store, path, theirs))):
                result.conflicts.append(f"{path}: {conflict}")
            continue
        if merged == ours:
            continue
        before, after = item and Entry(_git_mode(item), item.oid), None
        if merged:
            keeps_content = ours and ours.oid == merged.oid and SYMLINK not in (ours.mode, merged.mode)
            content = (git.cwd / path).read_bytes() if keeps_content else _as_checked_out(git, store, path, merged)
            # With core.fileMode off, the mode on disk is not the one that git reports.
            mode = before.mode if before and ours and ours.mode == merged.mode else merged.mode
            after = Entry(mode, blob_id(content))
            result.contents[after.oid] = content
        if before != after:
            result.changes.append(Change(path, before, after))
    return result


def _as_git_would_add(git: Git, known: dict[str, Entry | None]) -> dict[str, Entry]:
    """Read files through git's clean filters. Git treats line endings and modes by what the index had for them."""
    settings = [word for name in _PLAIN_INDEX for word in ("-c", f"{name}=false")]
    listing = "".join(f"{entry.mode} {entry.oid}\t{path}\0" for path, entry in known.items() if entry)
    with scratch.folder() as folder:
        git = git.having(GIT_INDEX_FILE=folder / "index")
        git.raw(*settings, "update-index", "-z", "--index-info", stdin=os.fsencode(listing))
        git.raw(*settings, "update-index", "--add", "-z", "--stdin", stdin=os.fsencode("\0".join(known)))
        records = [record.partition("\t") for record in git.records(*settings, "ls-files", "--stage", "-z")]
    return {path: Entry(*details.split()[:2]) for details, _, path in records}


def _as_checked_out(git: Git, store: Store, path: str, entry: Entry) -> bytes:
    if entry.mode == SYMLINK:
        return store.blob(entry.oid)
    return git.raw("cat-file", "--filters", f"--path={path}", entry.oid)


def _git_mode(item: FolderItem) -> str:
    return SYMLINK if stat.S_ISLNK(item.mode) else EXECUTABLE if item.mode & stat.S_IXUSR else FILE


def _ancestor(store: Store, ours: Entry | None, original: Entry | None, rounds: list[Entry | None]) -> Entry | None:
    """Choose the version that the user's file comes from: the base's, or that of an earlier round that it holds."""
    if ours in (original, *rounds):
        return ours

    def lines(entry: Entry | None) -> Counter[bytes]:
        return Counter(store.blob(entry.oid).splitlines() if entry else ())

    def is_held(version: Entry | None) -> bool:
        if not original:
            return lines(version) <= lines(ours)
        try:
            return _merge_entries(store, original, ours, version) == ours
        except _ConflictError:
            return False

    def distance(version: Entry | None) -> int:
        return ((lines(version) - lines(ours)) + (lines(ours) - lines(version))).total()

    return min([original, *filter(is_held, rounds)], key=distance) if rounds else original


def _merge_entries(store: Store, ancestor: Entry | None, ours: Entry | None, theirs: Entry | None) -> Entry | None:
    if theirs in (ancestor, ours):
        return ours
    if ours == ancestor:
        return theirs
    if not ours:
        raise _ConflictError("the fix changes it, and it is not there")
    if not theirs:
        raise _ConflictError("the fix removes it, and you have changed it")
    if not ancestor:
        if ours.oid == theirs.oid:
            return theirs if theirs.mode == EXECUTABLE else ours
        raise _ConflictError("the fix adds it, and you have another file of that name")
    if SYMLINK in (ancestor.mode, ours.mode, theirs.mode):
        raise _ConflictError("it is a symbolic link on one side")
    mode = ours.mode if theirs.mode == ancestor.mode else theirs.mode
    return Entry(mode, _merge_blobs(store, ancestor.oid, ours.oid, theirs.oid))


def _merge_blobs(store: Store, ancestor: str, ours: str, theirs: str) -> str:
    if theirs in (ancestor, ours):
        return ours
    if ours == ancestor:
        return theirs
    with scratch.folder() as folder:
        sides: list[Path] = [folder / oid for oid in (ours, ancestor, theirs)]
        for side in sides:
            side.write_bytes(store.blob(side.name))
        done = store.git.attempt("merge-file", "--stdout", *sides)
    if not done.ok:
        raise _ConflictError("your version differs where the fix changes it")
    return store.add_blob(done.stdout)
