"""Take submodules, at the commits that a tree pins, from the user's own checkout."""

import os
import posixpath
from dataclasses import dataclass
from pathlib import Path

from autofix.host import scratch
from autofix.host.git import Git, download_missing_files
from autofix.host.store import SUBMODULE, Entry, Store


@dataclass(frozen=True)
class Submodule:
    name: str
    path: str
    commit: str

    def is_at_hand(self, parent: Git | None) -> bool:
        """Tell whether the user's checkout has the pinned commit."""
        own = self._repository(parent) if parent else None
        return bool(own and own.attempt("cat-file", "-e", f"{self.commit}^{{commit}}").ok)

    def open(self, folder: Path, parent: Git | None) -> tuple[Store, Git]:
        """Return a store in `folder` that borrows the objects of the user's own submodule, and that repository."""
        own = self._repository(parent) if parent else None
        assert own, "only a submodule that is at hand can be opened"
        download_missing_files(own, self.commit)
        object_format = "sha1" if len(self.commit) == 40 else "sha256"
        store = Store(folder) if (folder / "HEAD").is_file() else Store.create(folder, object_format)
        objects = own.cwd / own.text("rev-parse", "--git-path", "objects")
        (folder / "objects" / "info" / "alternates").write_bytes(os.fsencode(f"{objects.absolute()}\n"))
        return store, own

    def _repository(self, parent: Git) -> Git | None:
        """Find the submodule's repository: checked out, or still kept in the parent's git folder."""
        if (parent.cwd / self.path / ".git").exists():
            return Git(parent.cwd / self.path)
        for option in ("--git-dir", "--git-common-dir"):
            kept = parent.cwd / (parent.optional("rev-parse", option) or ".git") / "modules" / self.name
            if (kept / "HEAD").is_file():
                # Its configured work tree may be gone, and git would refuse to start.
                return Git(kept).having(GIT_DIR=kept, GIT_WORK_TREE=kept)
        return None


def pinned(store: Store, entries: dict[str, Entry], own: Git | None) -> list[Submodule]:
    """List what `git submodule update --init` would check out, which skips those marked `update = none`."""
    if ".gitmodules" not in entries:
        return []
    records = store.git.records("config", "--no-includes", "--blob", entries[".gitmodules"].oid, "--list", "-z")
    declared = {key: value for key, _, value in (record.partition("\n") for record in records)}
    found = []
    for key, path in declared.items():
        section, _, setting = key.rpartition(".")
        name, entry = section.removeprefix("submodule."), entries.get(posixpath.normpath(path))
        if setting != "path":
            continue
        update = (own and own.optional("config", "--get", f"{section}.update")) or declared.get(f"{section}.update")
        wanted = update != "none"
        # A name becomes a path under the user's git folder, and must not lead out of it.
        if wanted and entry and entry.mode == SUBMODULE and not name.startswith("/") and ".." not in name.split("/"):
            found.append(Submodule(name, posixpath.normpath(path), entry.oid))
    return found


def missing(store: Store, entries: dict[str, Entry], own: Git | None) -> list[str]:
    """List the submodules, nested ones too, that stay empty because the user's checkout lacks their commits."""
    found = []
    for module in pinned(store, entries, own):
        if not module.is_at_hand(own):
            found.append(module.path)
            continue
        with scratch.folder() as folder:
            inner, inner_own = module.open(folder, own)
            nested = missing(inner, inner.entries(inner.tree_of(module.commit)), inner_own)
        found += [f"{module.path}/{path}" for path in nested]
    return found
