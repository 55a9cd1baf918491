"""Build once for each state of the files, and give later runs of the same state what that build wrote.

The results stay in this process's memory, where no test can change them.
"""

import hashlib
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.node.scripts import NodeStep
from autofix.host import files, stop

_MOST_BUILDS = 6
_MOST_BYTES = 30 * 2**20
_INSTALLED = re.compile(r"node_modules/|\.yarn/install-state\.gz")
_CACHE_OR_LOG = re.compile(r"cache|logs?\b|/tsx-|/\.config/|/\.npm/|/\.yarn/|/\.babel\.", re.I)


@dataclass(frozen=True)
class BuiltFiles:
    tree: Path
    """The build ran in this folder, which its files may name."""
    removed: list[str]
    written: dict[str, tuple[int, bytes | None]]
    """This has the mode and the content of each path. A folder has no content."""

    def write_into(self, tree: Path) -> bool:
        """Repeat the build's effect, unless one of its files works only where it was built."""
        moved = {path: files.relocated(it or b"", str(self.tree), str(tree)) for path, (_, it) in self.written.items()}
        if None in moved.values():
            return False
        for path in self.removed:
            files.remove(tree / path)
        for path, (mode, content) in self.written.items():
            files.remove(tree / path)
            if content is None:
                (tree / path).mkdir()
            else:
                (tree / path).write_bytes(moved[path] or b"")
            (tree / path).chmod(mode)
        return True


class BuildCache:
    def __init__(self) -> None:
        self._built: dict[str, BuiltFiles] = {}
        self._locks: dict[str, threading.Lock] = {}

    def build(self, checkout: SandboxedCheckout, steps: Sequence[NodeStep], run: Callable[[], bool]) -> None:
        """Call `run`, which runs the steps and tells whether all succeeded, or else repeat what it did before."""
        if not steps or checkout.grants.ports or checkout.sandbox.name == "none":
            run()  # a step that can reach a server, such as a database, may do more than write files
            return
        before = files.change_times(checkout.tree)
        key = _key(checkout, steps, before)
        with self._alone(key):
            if (built := self._built.get(key)) and built.write_into(checkout.tree):
                return
            temporary = _temporary_files(checkout)
            if run() and _temporary_files(checkout) == temporary and (built := _changes(checkout.tree, before)):
                self._built[key] = built
                for oldest in list(self._built)[:-_MOST_BUILDS]:
                    self._built.pop(oldest, None)

    @contextmanager
    def _alone(self, key: str) -> Iterator[None]:
        lock = self._locks.setdefault(key, threading.Lock())
        while not lock.acquire(timeout=stop.POLL_SECONDS):
            stop.check()
        try:
            yield
        finally:
            lock.release()


def _key(checkout: SandboxedCheckout, steps: Sequence[NodeStep], paths: dict[str, int]) -> str:
    """Hash the steps and every file but the installed ones, which follow from the manifests and the variant."""
    digest = hashlib.sha256(checkout.portable(repr((steps, checkout.variant))).encode(errors="backslashreplace"))
    for path in sorted(path for path in paths if path != ".git" and not _INSTALLED.search(path)):
        file = checkout.tree / path
        content = os.fsencode(file.readlink()) if file.is_symlink() else file.read_bytes() if file.is_file() else b""
        digest.update(repr((path, file.lstat().st_mode, hashlib.sha256(content).digest())).encode())
    return digest.hexdigest()


def _temporary_files(checkout: SandboxedCheckout) -> set[Path]:
    """List what steps have left in the run's home and temporary folders, where a test could look for it."""
    found = files.under(checkout.temp, lambda _: False)
    return {file for file in found if not _CACHE_OR_LOG.search(f"/{file.relative_to(checkout.temp)}")}


def _changes(tree: Path, before: dict[str, int]) -> BuiltFiles | None:
    """Collect what a build did, unless it made a link or too much to keep."""
    after = files.change_times(tree)
    changed = {path: tree / path for path, time in after.items() if before.get(path) != time}
    if not all(path.endswith("/") or files.is_plain(file) for path, file in changed.items()):
        return None
    if sum(file.stat().st_size for file in changed.values()) > _MOST_BYTES:
        return None
    written = {path: (it.stat().st_mode, None if it.is_dir() else it.read_bytes()) for path, it in changed.items()}
    return BuiltFiles(tree, [path for path in reversed(before) if path not in after], written)
