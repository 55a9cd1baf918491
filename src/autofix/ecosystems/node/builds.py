"""Run a build once for each state of the files that it reads, and give later runs the files that it wrote.

The results stay in this process's memory, where no test can change them.
"""

import hashlib
import os
import posixpath
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.contracts.roles import Role
from autofix.ecosystems.kit import file_reads
from autofix.ecosystems.node.scripts import NodeStep
from autofix.host import files, stop
from autofix.host.process import ProcessResult
from autofix.host.tree import Tree

_MOST_BUILDS = 60
_MOST_BYTES = 30 * 2**20
_MOST_BYTES_IN_ALL = 4 * _MOST_BYTES
_INSTALLED = re.compile(r"node_modules/|\.yarn/install-state\.gz|^\.git$")
_CACHE_OR_LOG = re.compile(r"cache|logs?\b|/tsx-|/\.config/|/\.npm/|/\.yarn/|/\.babel\.", re.I)
_REUSED = b"This did not run again: its inputs are those of an earlier run, whose files were reused.\n"


@dataclass(frozen=True)
class BuiltFiles:
    steps: str
    inputs: dict[str, str | None]
    """This has the digest of each file that the build may have read, and None for the tree's other files."""
    reads_tests: bool
    commands: list[ProcessResult]
    tree: Path
    """The build ran in this folder, which its files may name."""
    removed: list[str]
    written: dict[str, tuple[int, bytes | None]]
    """This has the mode and the content of each path. A folder has no content."""

    def repeat_in(self, checkout: SandboxedCheckout) -> bool:
        """Repeat the build's effect, unless one of its files works only where it was built."""
        tree = checkout.tree
        moved = {path: files.relocated(it or b"", str(self.tree), str(tree)) for path, (_, it) in self.written.items()}
        if None in moved.values() or not all(files.is_direct(tree / path) for path in (*self.removed, *moved)):
            return False
        for path in self.removed:
            files.remove(tree / path)
        for path, (mode, content) in self.written.items():
            if content is None:
                (tree / path).mkdir(exist_ok=True)
            else:
                checkout.write(path, moved[path])
                (tree / path).chmod(mode)
        checkout.history += self.commands
        return True


class BuildCache:
    def __init__(self, base: Tree, role: Callable[[str], Role]) -> None:
        self._base = base
        self._role = role
        self._built: list[BuiltFiles] = []
        self._locks: dict[str, threading.Lock] = {}
        self.needed_by: set[str] = set()
        """These test files have been seen to load only after a build."""

    def build(self, checkout: SandboxedCheckout, steps: Sequence[NodeStep], run: Callable[[], bool]) -> None:
        """Call `run`, which runs the steps and tells whether all succeeded, or else repeat what it did before."""
        if not steps or checkout.grants.ports or checkout.sandbox.name == "none":
            run()  # a step that can reach a server, such as a database, may do more than write files
            return
        # Copies with another set-up have another parent folder.
        key = repr((steps, checkout.tree.parent.parent))
        present = _digests(checkout.tree)
        with self._alone(key):
            known = (it for it in list(self._built) if it.steps == key and self._has_inputs_of(it, present))
            if any(it.repeat_in(checkout) for it in known):
                return
            if built := self._observe(checkout, key, present, run):
                newest = [built, *self._built][:_MOST_BUILDS]
                sizes = accumulate(sum(len(content or b"") for _, content in it.written.values()) for it in newest)
                self._built = [it for it, size in zip(newest, sizes, strict=True) if size <= _MOST_BYTES_IN_ALL]

    def _has_inputs_of(self, built: BuiltFiles, present: dict[str, str]) -> bool:
        """Tell whether the build would do the same here. Any new file may affect it, except a test it ignores."""
        differing = built.inputs.keys() ^ present.keys()
        if any(built.reads_tests or self._role(path) is not Role.TEST for path in differing):
            return False
        return all(digest in (None, present.get(path)) for path, digest in built.inputs.items())

    def _observe(
        self, checkout: SandboxedCheckout, key: str, present: dict[str, str], run: Callable[[], bool]
    ) -> BuiltFiles | None:
        """Run the build, and return what it read and did, unless that cannot be repeated."""
        # To watch a file changes its times, which is undone only for a file that git can write again.
        folders = set(map(posixpath.dirname, self._base.entries))
        beside = (path for path in present if posixpath.dirname(path) in folders)  # so not in a submodule
        own = {path for path in beside if path in self._base or self._role(path) is Role.TEST}
        own -= {*checkout.environment.built_from, *(path for path in own if present[path].startswith("link"))}
        for path in own:
            os.utime(checkout.tree / path)  # or a compiler's cache could vouch for the file without reading it
        with file_reads.watch(replace(checkout, checked_out=sorted(own))) as read:
            before, temporary, start = files.change_times(checkout.tree), _left_behind(checkout), len(checkout.history)
            is_repeatable = run() and _left_behind(checkout) == temporary
        after = files.change_times(checkout.tree)
        changed = {path: checkout.tree / path for path, time in after.items() if before.get(path) != time}
        if not is_repeatable or not all(path.endswith("/") or files.is_plain(it) for path, it in changed.items()):
            return None
        if sum(file.stat().st_size for file in changed.values()) > _MOST_BYTES:
            return None
        return BuiltFiles(
            key,
            inputs={path: None if path in own and path not in read else it for path, it in present.items()},
            reads_tests=any(self._role(path) is Role.TEST for path in read & own),
            commands=[replace(done, stdout=_REUSED, stderr=b"", seconds=0) for done in checkout.history[start:]],
            tree=checkout.tree,
            removed=[path for path in reversed(before) if path not in after],
            written={path: _mode_and_content(file) for path, file in changed.items()},
        )

    @contextmanager
    def _alone(self, key: str) -> Iterator[None]:
        lock = self._locks.setdefault(key, threading.Lock())
        while not lock.acquire(timeout=stop.POLL_SECONDS):
            stop.check()
        try:
            yield
        finally:
            lock.release()


def _mode_and_content(path: Path) -> tuple[int, bytes | None]:
    return path.stat().st_mode, None if path.is_dir() else path.read_bytes()


def _digests(tree: Path) -> dict[str, str]:
    """Describe every file and link but the installed ones."""
    found = {}
    for parent, folders, names in os.walk(tree):
        folders[:] = [name for name in folders if name not in ("node_modules", ".git")]
        for file in (Path(parent, name) for name in (*folders, *names)):
            if _INSTALLED.search(path := str(file.relative_to(tree))):
                continue
            if file.is_symlink():
                found[path] = f"link {file.readlink()}".replace(str(tree), "")
            elif file.is_file():
                found[path] = f"{file.stat().st_mode} {hashlib.sha256(file.read_bytes()).hexdigest()}"
    return found


def _left_behind(checkout: SandboxedCheckout) -> set[Path]:
    """List what steps have left in the run's home and temporary folders, where a test could look for it."""
    found = files.under(checkout.temp, lambda _: False)
    return {file for file in found if not _CACHE_OR_LOG.search(f"/{file.relative_to(checkout.temp)}")}
