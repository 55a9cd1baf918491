"""Build a copy of a tree with its own environment. Both check copies and workspaces are such copies."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from autofix.checkout import Environment, SandboxedCheckout
from autofix.config.settings import Settings
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.setups import SetupVariant
from autofix.ecosystems.base import Project
from autofix.ecosystems.hooks import Hooks
from autofix.host import disk, files
from autofix.host.git import Git
from autofix.host.sandbox.base import Sandbox
from autofix.host.store import Store
from autofix.host.tree import Tree
from autofix.lab import cloning, lfs
from autofix.lab.checkout import check_out
from autofix.lab.fork_servers import temp_and_server
from autofix.lab.inputs import folders_of
from autofix.lab.registry_ports import registry_ports

Stamps = dict[str, int]
"""This maps paths to change times, which no process can set back. A folder's path ends in a slash and has no time."""


@dataclass(frozen=True)
class CopyInputs:
    """Everything that is needed to build a copy."""

    store: Store
    project: Project
    settings: Settings
    sandbox: Sandbox
    checkout: Path | None = None
    """This is the user's own folder, which supplies submodules, LFS objects and granted files."""
    variant: SetupVariant = field(default_factory=SetupVariant)


class Copy:
    def __init__(self, folder: Path, inputs: CopyInputs) -> None:
        self.folder = folder
        self.inputs = inputs
        self.tree = folder / "tree"
        self.env_dir = folder / "env"
        self.build_dir = folder / "build"
        self._build_seed = folder / "build-seed"
        """This keeps the build folder as set-up left it."""
        self._ready = folder / "ready.json"

    @property
    def is_ready(self) -> bool:
        try:
            if self._summary.get("variant", str(SetupVariant())) != str(self.inputs.variant):
                return False
            return self.tree.is_dir() and self.env_dir.is_dir() and all(map(os.path.exists, self.environment.readable))
        except (OSError, ValueError, KeyError, TypeError):
            return False

    @property
    def environment(self) -> Environment:
        return Environment(**self._summary["environment"])

    @property
    def _summary(self) -> dict[str, Any]:
        status = self._ready.stat()
        return dict(json.loads(_without_file_list(self._ready, (status.st_ino, status.st_ctime_ns))))

    @property
    def installed(self) -> list[str]:
        """List the files that set-up added to the tree."""
        return list(json.loads(self._ready.read_bytes())["installed"])

    def set_up(
        self,
        commit: str,
        tree: str,
        git_dir: Path,
        downloads: Path | None,
        *,
        build_is_changed: bool = False,
        originals: Iterable["Copy"] = (),
    ) -> None:
        """Check out, and clone the set-up of one of the `originals`, or else set up from nothing.

        Without `downloads`, the tree is not trusted: its package cache is its own, and its network is narrowed.
        """
        for original in originals:
            self._check_out_anew(commit, tree, git_dir)
            with suppress(cloning.NotClonable, OSError):
                self._clone_set_up(original)
                return
        self._check_out_anew(commit, tree, git_dir)
        project, store, settings = self.inputs.project, self.inputs.store, self.inputs.settings
        base = Tree(store, store.tree_of(commit))
        is_trusted = downloads and not settings.setup_is_proposed
        ports = None if is_trusted else registry_ports(project, settings, base, Tree(store, tree))
        downloads = downloads or self.folder / "downloads"
        for folder in (self.build_dir, downloads):
            folder.mkdir(parents=True, exist_ok=True)
        before = self.stamps()
        with self._open_checkout(Environment(), downloads, self.inputs.settings.limits.setup_seconds) as checkout:
            checkout.checked_out, checkout.build_is_changed = list(before), build_is_changed
            checkout.registry_ports = ports
            checkout.base_date = self.inputs.store.git.text("show", "--no-patch", "--format=%cI", commit)
            project.set_up(checkout)
            Hooks(project, base).set_up(checkout)
        self._after_set_up(tree, checkout.environment)
        self.switch(tree)  # installing may rewrite a tracked file
        installed = [path for path in self.stamps() if path not in before]
        record = {"environment": asdict(checkout.environment), "installed": installed}
        files.write_atomically(self._ready, json.dumps(record | {"variant": str(self.inputs.variant)}))

    def _check_out_anew(self, commit: str, tree: str, git_dir: Path) -> None:
        files.remove(self._ready)
        files.remove(self.folder)
        self.env_dir.mkdir(parents=True)
        self.switch(tree)
        self._clone(commit, git_dir)
        if not git_dir.is_relative_to(self.tree):
            (self.tree / ".git").write_text(f"gitdir: {git_dir}\n")

    def _clone_set_up(self, original: "Copy") -> None:
        cloning.clone_files(original.folder, self.folder)
        self._build_seed.rename(self.build_dir)
        record = original._ready.read_text().replace(f"{original.folder}/", f"{self.folder}/")
        files.write_atomically(self._ready, record)

    def _clone(self, commit: str, git_dir: Path) -> None:
        self.inputs.store.clone(commit, git_dir)
        lfs.hide_from_status(Store(git_dir), commit, self.tree)

    def _after_set_up(self, tree: str, environment: Environment) -> None:
        """Refresh the index. Set-up touched every file, so git would rewrite them all and outdate what was compiled."""
        self._git.raw("update-index", "-q", "--refresh")

    @property
    def _git(self) -> Git:
        return self.inputs.store.git.in_work_tree(self.tree).having(GIT_INDEX_FILE=self.folder / "index")

    def switch(self, tree: str) -> None:
        own = Git(self.inputs.checkout) if self.inputs.checkout else None
        check_out(self.inputs.store, tree, self.tree, self.folder, own)
        self.copy_granted_files()

    def copy_granted_files(self) -> None:
        for name in self.inputs.settings.grants.files:
            original, target = (self.inputs.checkout or Path(os.devnull)) / name, self.tree / name
            if not original.is_file():
                problem = f"The granted file {name} is not in your checkout."
                remedy = f"Create it, or run `autofix config revoke --file {name}`."
                raise EnvironmentFault("granted_file_missing", f"{problem} {remedy}")
            is_inside = target.parent.resolve().is_relative_to(self.tree)  # the tree's links must not redirect a write
            if is_inside and not _is_copy_of(original, target):  # or an agent at work would miss it for a moment
                target.parent.mkdir(parents=True, exist_ok=True)
                files.remove(target)
                shutil.copy(original, target)

    def open_checkout(self) -> AbstractContextManager[SandboxedCheckout]:
        return self._open_checkout(self.environment, None, self.inputs.settings.limits.suite_seconds)

    def stamps(self) -> Stamps:
        return files.change_times(self.tree)

    @contextmanager
    def _open_checkout(
        self, environment: Environment, downloads: Path | None, timeout: float
    ) -> Iterator[SandboxedCheckout]:
        # Only with processes, ports and a /tmp of its own can a server see whether a run has left anything behind.
        may_fork = self.inputs.sandbox.name == "bubblewrap" and not downloads
        with temp_and_server(self.folder, may_fork=may_fork) as (temp, server):
            checkout = SandboxedCheckout(
                tree=self.tree,
                root=self.tree / self.inputs.project.root,
                env_dir=self.env_dir,
                build_dir=self.build_dir,
                temp=temp,
                downloads=downloads,
                sandbox=self.inputs.sandbox,
                grants=self.inputs.settings.grants,
                timeout=timeout,
                environment=environment,
                variant=self.inputs.variant,
                fork_server=server,
            )
            try:
                yield checkout
            except EnvironmentFault:
                self._require_room(checkout)
                raise
            self._require_room(checkout)

    def _require_room(self, checkout: SandboxedCheckout) -> None:
        """Raise if the disk is full. A failure then says nothing about the tree, and must never be remembered."""
        outputs = (stream for done in checkout.history for stream in (done.stdout, done.stderr))
        disk.require_room((self.folder, checkout.temp), outputs)


def _is_copy_of(original: Path, target: Path) -> bool:
    if not files.is_plain(target):
        return False
    one, other = ((status.st_mode, status.st_size) for status in (original.stat(), target.stat()))
    return one == other and original.read_bytes() == target.read_bytes()


@lru_cache
def _without_file_list(record: Path, _version: object) -> str:
    """Return a copy's record without its list of installed files, which has megabytes that few callers need."""
    return json.dumps({key: value for key, value in json.loads(record.read_bytes()).items() if key != "installed"})


def outermost(paths: Iterable[str], tree: Tree) -> tuple[str, ...]:
    """List new paths briefly: a folder that the tree does not have stands, with a slash, for all inside it."""
    return tuple(sorted(set(new_places(paths, tree.entries).values())))


def new_places(paths: Iterable[str], old: Iterable[str]) -> dict[str, str]:
    """Map each new path to the outermost folder around it that holds no `old` file, or else to itself."""
    known = {folder for path in old for folder in folders_of(path)}
    new = (path for path in paths if path not in known)
    return {path: next((folder for folder in folders_of(path) if folder not in known), path) for path in new}
