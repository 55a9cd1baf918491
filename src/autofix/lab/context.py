"""The facts that all parts of a lab share."""

import hashlib
import json
from functools import cached_property, lru_cache, partial
from pathlib import Path

from autofix.ecosystems.hooks import Hooks
from autofix.host.git import Git
from autofix.host.home import Home
from autofix.host.tools import fingerprint
from autofix.host.tree import Tree
from autofix.lab import submodules
from autofix.lab.copies import CopyInputs

_CACHED_TREES = 4
# Part of every cache key. Raise it when a change to autofix would build or report something else.
CACHE_FORMAT = 4


def cache_key(*parts: object) -> str:
    """Hash everything that a cached thing depends on."""
    return hashlib.sha256(json.dumps([CACHE_FORMAT, *parts], default=repr).encode()).hexdigest()[:24]


class LabContext:
    """One project on one base commit, within one job. It runs nothing.

    `folder` receives the logs and results. A retry passes a new `epoch`, which makes earlier results count no more.
    """

    def __init__(self, inputs: CopyInputs, base: str, *, home: Home, source: str, folder: Path, epoch: int = 0) -> None:
        self.inputs = inputs
        self.store = inputs.store
        self.project = inputs.project
        self.settings = inputs.settings
        self.variant = inputs.variant
        self.base_commit = base
        self.home = home
        self.source = source
        self.folder = folder
        self.epoch = epoch
        self.tree = lru_cache(_CACHED_TREES)(partial(Tree, self.store))

    @cached_property
    def base(self) -> Tree:
        return self.tree(self.store.tree_of(self.base_commit))

    @cached_property
    def missing_submodules(self) -> list[str]:
        own = Git(self.inputs.checkout) if self.inputs.checkout else None
        return submodules.missing(self.store, self.base.entries, own)

    @cached_property
    def hooks(self) -> Hooks:
        return Hooks(self.project, self.base)

    @cached_property
    def toolchain(self) -> object:
        """Identify the ecosystem's programs, the C compilers, and the programs that the settings call."""
        commands = self.settings.commands_for(self.project.name)
        named = [argv[0] for argv in (commands.setup, commands.test) if argv and "/" not in argv[0]]
        return self.project.toolchain(), fingerprint("cc", "c++", *named)
