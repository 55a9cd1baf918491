"""Read a checkout's files as they are, and find where they left the default branch. Nothing in it is written."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from autofix.host import scratch
from autofix.host.git import Git

_USUAL_NAMES = ("main", "master", "trunk")
_REMOTES = ("upstream", "origin")


class WorkingTree(NamedTuple):
    git: Git
    tree: str


@contextmanager
def working_tree(git: Git) -> Iterator[WorkingTree]:
    """Yield the tree that `git add --all` would make, and a git that has its objects until the block ends."""
    index, objects = (Path(git.cwd, git.text("rev-parse", "--git-path", name)) for name in ("index", "objects"))
    with scratch.folder() as temp:
        (temp / "objects" / "info").mkdir(parents=True)
        (temp / "objects" / "info" / "alternates").write_bytes(bytes(objects) + b"\n")
        if index.exists():
            shutil.copy2(index, temp / "index")  # git compares the index's own time with those of the files
        private = git.having(GIT_INDEX_FILE=temp / "index", GIT_OBJECT_DIRECTORY=temp / "objects")
        settings = ("-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
        private.raw(*settings, "add", "--all")
        yield WorkingTree(private, private.text(*settings, "write-tree"))


def default_base(git: Git, head: str = "HEAD") -> str:
    """Return the default branch that `head` left last, or HEAD if that is the default branch or there is none."""
    current = git.optional("symbolic-ref", "--quiet", "--short", "HEAD")
    if not (branches := _default_branches(git)) or (head == "HEAD" and f"refs/heads/{current}" in branches):
        return "HEAD"
    # Either the local branch or the remote one may be out of date.
    return min(branches, key=lambda branch: int(git.optional("rev-list", "--count", head, f"^{branch}", "--") or 0))


def _default_branches(git: Git) -> list[str]:
    """Return the refs of the default branch, the local one first."""
    targets = {remote: git.optional("symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD") for remote in _REMOTES}
    named = [target.removeprefix(f"refs/remotes/{remote}/") for remote, target in targets.items() if target]
    for name in (*named, *_USUAL_NAMES, git.optional("config", "init.defaultBranch")):
        refs = [f"refs/heads/{name}", *(f"refs/remotes/{remote}/{name}" for remote in _REMOTES)] if name else []
        existing = git.text("for-each-ref", "--format=%(refname)", *refs).splitlines() if refs else []
        if found := [ref for ref in refs if ref in existing]:
            return found
    return []
