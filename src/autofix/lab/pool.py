"""The pool of check copies: which copies serve a tree, and how many are in use at once."""

import itertools
import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from autofix.checkout import Environment, SandboxedCheckout
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.runs import Execution
from autofix.host import files, locks, work
from autofix.host.tree import Tree
from autofix.lab import grant_hints
from autofix.lab.check_copy import CheckCopy, History
from autofix.lab.context import LabContext, cache_key
from autofix.lab.execution import record_execution
from autofix.lab.inputs import build_digest
from autofix.lab.project_set import key_of
from autofix.lab.slots import Slots
from autofix.lab.watching import watched

T = TypeVar("T")

_SET_UP_SECONDS = "set-up-seconds"

_change: ContextVar[str | None] = ContextVar("change", default=None)


@contextmanager
def judging(change: str) -> Iterator[None]:
    """Let the trees that the gates derive from this one, such as its twin, share its set-up if they build alike."""
    token = _change.set(change)
    try:
        yield
    finally:
        _change.reset(token)


class CopyPool:
    def __init__(self, lab: LabContext, size: int) -> None:
        self._lab = lab
        self._owner = f"{lab.folder} {lab.epoch}"
        self._slots = Slots(size)
        self._origins: dict[tuple[str, str | None], str] = {}
        self._environments: dict[str, Environment] = {}
        self._copies: dict[Path, CheckCopy] = {}
        self._setup_fault: EnvironmentFault | None = None
        self.downloads = lab.home.cache / "downloads" / cache_key(lab.source)
        """The package cache. Set-up runs a repository's own code, so repositories do not share one."""

    def execute(
        self, tree: str, work: Callable[[SandboxedCheckout], T], title: str = "Checking the change"
    ) -> tuple[T, Execution]:
        """Call `work` in a clean check copy of the tree. Return its result and a record of what it ran."""
        lab = self._lab
        with self._copy(tree) as copy, ExitStack() as ports:
            for port in sorted(lab.settings.grants.ports):
                ports.enter_context(locks.hold(lab.home.locks / f"port-{port}.lock"))
            with copy.lease(tree, lab.tree(tree).entries, self._owner, self._history) as lease, watched(lab, title):
                result = work(lease.checkout)
        return result, record_execution(lab, tree, lease)

    def environment(self) -> Environment:
        """Return the base's environment, and set it up first if no copy has it."""
        return self._environment_of(self._lab.base.id)

    def not_installed(self) -> list[str]:
        return self.environment().not_installed

    def build_inputs(self, tree: Tree) -> set[str]:
        """Return the files of which each new version needs a set-up of its own."""
        return {*self._lab.project.environment_inputs(tree), *self.environment().built_from}

    @contextmanager
    def setting_up(self) -> Iterator[None]:
        """Let one set-up of the base run at a time: the first fills the package cache, or fails for all."""
        with locks.hold(self.downloads.with_suffix(".lock")):
            if self._setup_fault:
                raise self._setup_fault
            try:
                yield
            except EnvironmentFault as fault:
                self._setup_fault = grant_hints.explained(self._lab, fault)
                raise self._setup_fault from None

    def originals(self, tree: Tree) -> list[CheckCopy]:
        """List the check copies whose set-up a new copy of this tree can clone."""
        locks_of_copies = sorted(self.folder_for(tree.id).glob("*.lock"))
        copies = (CheckCopy(lock.with_suffix(""), self._lab.inputs) for lock in locks_of_copies)
        return [copy for copy in copies if copy.is_clonable(self._owner, self._history, tree)]

    def folder_for(self, tree: str) -> Path:
        """Return the folder of the copies that can serve this tree."""
        lab, settings = self._lab, self._lab.settings
        manifests = self._base_manifests if (origin := self._origin(tree)) == lab.base.id else origin
        options = settings.commands, settings.extra_requirements, settings.grants, lab.inputs.sandbox.name
        key = cache_key(
            lab.source, *key_of(lab.project), manifests, *options, *lab.missing_submodules, lab.toolchain, lab.variant
        )
        return lab.home.copies / key

    @contextmanager
    def _copy(self, tree: str) -> Iterator[CheckCopy]:
        origin = self._tree(self._origin(tree))
        trusted = origin.id == self._lab.base.id
        with suppress(OSError):
            os.utime(self.downloads)  # an environment may read from it, so it counts as used
        pool = self.folder_for(tree)
        with self._slots.held(partial(_seconds_to_make, pool)), _free_folder(pool) as folder:
            copy = self._copies.setdefault(folder, CheckCopy(folder, self._lab.inputs))
            if not copy.is_reusable(self._owner, self._history, origin):
                own_lock = self._lab.home.locks / f"set-up-{folder.parent.name}.lock"
                alone = self.setting_up() if trusted else locks.hold(own_lock)
                with alone, watched(self._lab, "Setting up a check copy"), work.counted():  # for no gate
                    started = time.monotonic()
                    copy.create(
                        self._history,
                        origin,
                        self.downloads if trusted else None,
                        build_is_changed=not trusted and self._manifests(origin) == self._base_manifests,
                        originals=[it for it in self.originals(origin) if it.folder != folder],
                    )
                    files.write_atomically(pool / _SET_UP_SECONDS, str(time.monotonic() - started))
            self._environments[origin.id] = copy.environment
            yield copy

    def _environment_of(self, origin: str) -> Environment:
        if origin not in self._environments:
            with self._copy(origin):
                pass
        return self._environments[origin]

    def _origin(self, tree: str) -> str:
        """Return the tree whose set-up serves this one: the base, the change that is being judged, or itself.

        Any set-up but the base's runs a change's code, so no other change ever shares it.
        """
        if (key := (tree, _change.get())) not in self._origins:
            origins = filter(None, (self._lab.base.id, _change.get()))
            self._origins[key] = next((it for it in origins if it == tree or self._builds_as(it, tree)), tree)
        return self._origins[key]

    def _builds_as(self, origin: str, tree: str) -> bool:
        one, other, project = self._tree(origin), self._tree(tree), self._lab.project
        manifests = self._base_manifests if one is self._lab.base else self._manifests(one)
        if manifests != self._manifests(other) or self._origin(origin) != origin:
            return False
        environment = self._environment_of(origin)
        return build_digest(project, environment, one) == build_digest(project, environment, other)

    def _tree(self, tree: str) -> Tree:
        """Return the tree, without listing the base again once it has left the lab's small cache."""
        return self._lab.base if tree == self._lab.base.id else self._lab.tree(tree)

    @cached_property
    def _history(self) -> History:
        return History(self._lab.base_commit, self._lab.store.git.text("tag", "--merged", self._lab.base_commit))

    @cached_property
    def _base_manifests(self) -> dict[str, str]:
        return self._manifests(self._lab.base)

    def _manifests(self, tree: Tree) -> dict[str, str]:
        paths = (*self._lab.project.environment_inputs(tree), *self._lab.hooks.environment_inputs)
        return {path: tree.entries[path].oid for path in sorted(paths) if path in tree}


def _seconds_to_make(pool: Path, number: int) -> float:
    """Estimate how long it takes until the copy of this number is ready, by how long the last one took."""
    if (pool / str(number) / "inputs").exists():
        return 0
    try:
        return float((pool / _SET_UP_SECONDS).read_bytes())
    except (OSError, ValueError):
        return math.inf


@contextmanager
def _free_folder(pool: Path) -> Iterator[Path]:
    """Lock the first copy's folder that nobody is using."""
    for number in itertools.count():
        with locks.attempt(pool / f"{number}.lock") as held:
            if held:
                yield pool / str(number)
                return
