"""Make a folder hold a tree as a fresh clone would: with its attributes, its submodules and its LFS content."""

import hashlib
import json
import os
from pathlib import Path

from autofix.host import files
from autofix.host.git import Git
from autofix.host.store import Store
from autofix.lab import lfs, submodules


def check_out(store: Store, tree: str, folder: Path, state: Path, own: Git | None) -> None:
    """Write the tree into the folder. `state` records what is there already. `own` is the user's repository."""
    state.mkdir(parents=True, exist_ok=True)
    entries = store.entries(tree)
    modules = [module for module in submodules.pinned(store, entries, own) if module.is_at_hand(own)]
    _drop_submodules(folder, state / "submodules.json", keep=[module.path for module in modules])

    objects = lfs.local_objects(store.lfs_pointers(tree, entries), own)
    filled = lfs.FilledFiles(folder, state / "lfs.json")
    filled.clear(keep=objects)
    rules, note = store.conversion_rules(entries), state / "conversion-rules"
    if new_rules := not note.is_file() or note.read_bytes() != rules.encode():
        # Git does not write a file again when only its attributes have changed, so start from an empty tree.
        files.remove(note)
        if (state / "index").exists():
            store.check_out(store.git.text("mktree"), folder, state / "index")
    # Git does not get to see the filled files, or it would put the pointers back each time.
    store.check_out(store.overlay(tree, dict.fromkeys(objects)), folder, state / "index")
    if new_rules:
        files.write_atomically(note, rules)
    filled.fill(objects, entries)

    for module in modules:
        inner = state / "submodules" / hashlib.sha256(os.fsencode(module.path)).hexdigest()[:16]
        inner_store, inner_own = module.open(inner / "git", own)
        # It gets no .git of its own, so a freeze keeps the pinned commit and never looks inside.
        check_out(inner_store, inner_store.tree_of(module.commit), folder / module.path, inner, inner_own)


def _drop_submodules(folder: Path, note: Path, keep: list[str]) -> None:
    """Remove the submodules that the tree no longer has, because git leaves their files behind."""
    placed = json.loads(note.read_bytes()) if note.is_file() else []
    for path in placed:
        if path not in keep and (folder / path).resolve() == folder.resolve() / path:
            files.remove(folder / path)
    if placed != keep:
        files.write_atomically(note, json.dumps(keep))
