"""The pool of check copies: which copies serve a tree, and how many are in use at once."""

import itertools
import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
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


class CopyPool:
    def __init__(self, lab: LabContext, size: int) -> None:
        self._lab = lab
        self._owner = f"{lab.folder} {lab.epoch}"
        self._slots = Slots(size)
        self._trusted: dict[str, bool] = {}
        self._base_environment: Environment | None = None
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
        with self._copy(self._lab.base.id) as copy:
            return copy.environment

    def not_installed(self) -> list[str]:
        return (self._base_environment or self.environment()).not_installed

    def build_inputs(self, tree: Tree) -> set[str]:
        """Return the files of which each new version needs a set-up of its own."""
        environment = self._base_environment or self.environment()
        return {*self._lab.project.environment_inputs(tree), *environment.built_from}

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
        manifests = self._base_manifests if self._can_use_base_setup(tree) else tree
        options = settings.commands, settings.extra_requirements, settings.grants, lab.inputs.sandbox.name
        key = cache_key(
            lab.source, *key_of(lab.project), manifests, *options, *lab.missing_submodules, lab.toolchain, lab.variant
        )
        return lab.home.copies / key

    @contextmanager
    def _copy(self, tree: str) -> Iterator[CheckCopy]:
        trusted = self._can_use_base_setup(tree)
        with suppress(OSError):
            os.utime(self.downloads)  # an environment may read from it, so it counts as used
        pool = self.folder_for(tree)
        with self._slots.held(partial(_seconds_to_make, pool)), _free_folder(pool) as folder:
            copy = CheckCopy(folder, self._lab.inputs)
            origin = self._lab.base if trusted else self._lab.tree(tree)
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
            if trusted:
                self._base_environment = copy.environment
            yield copy

    def _can_use_base_setup(self, tree: str) -> bool:
        """Tell whether the base's set-up serves this tree. If not, set-up runs the change's code and shares nothing."""
        if tree not in self._trusted:
            self._trusted[tree] = tree == self._lab.base.id or self._builds_as_the_base(self._lab.tree(tree))
        return self._trusted[tree]

    def _builds_as_the_base(self, tree: Tree) -> bool:
        if self._manifests(tree) != self._base_manifests:
            return False
        lab, environment = self._lab, self._base_environment or self.environment()
        return build_digest(lab.project, environment, tree) == build_digest(lab.project, environment, lab.base)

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
