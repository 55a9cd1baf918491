"""Pre-commit hooks as the checks and formatters of a project that is not in Python.

A Python project runs its own, since there they overlap with its linters and share its environment.
"""

import re
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from autofix.config.programs import USUAL_PROGRAMS
from autofix.contracts.runs import CheckReport
from autofix.ecosystems import precommit
from autofix.ecosystems.base import Project
from autofix.ecosystems.python.checks import Checker, note_failure, tool_folder
from autofix.ecosystems.python.installer import Installer, without_credentials
from autofix.ecosystems.python.linters import Linter, hooked, named_apart
from autofix.ecosystems.site import Site
from autofix.ecosystems.tree import Tree
from autofix.host.tools import find_tool

# The suite has a gate of its own, and checks have no network.
_NOT_A_CHECK = re.compile(
    r"\b(npm|pnpm|yarn|bun|go|cargo|mvnw?|gradlew?|flutter|dart)( run)? "
    r"(test|nextest|verify|install|ci|audit|mod|get|pub|update|fetch)\b|\b(jest|vitest|mocha|gotestsum)\b"
)


class Hooks:
    def __init__(self, project: Project, base: Tree) -> None:
        self._project = project
        self._base = base

    @property
    def environment_inputs(self) -> list[str]:
        return [precommit.CONFIG] if self._linters else []

    def describe(self) -> dict[str, str]:
        return {"hooks": ", ".join(it.hook.id for it in self._linters if it.hook)} if self._linters else {}

    def set_up(self, site: Site) -> None:
        """One that cannot be had does not stop the tests: its check says why it could not run."""
        for linter in self._linters:
            assert linter.hook
            if linter.hook.requirements:
                _install(site, linter, linter.hook.requirements)
            elif linter.argv[0] in USUAL_PROGRAMS and (tool := find_tool(linter.argv[0])):
                site.environment.use(tool)

    def check(self, site: Site, changed: Sequence[str]) -> list[CheckReport]:
        return Checker(site, self._base, changed).check(self._linters) if self._linters else []

    def format(self, site: Site, paths: Sequence[str]) -> None:
        Checker(site, self._base, paths).format(self._linters)

    @cached_property
    def _linters(self) -> list[Linter]:
        if self._project.name == "python":
            return []
        own = self._base.under(self._project.root)
        hooks = [
            hook
            for hook in precommit.read_hooks(self._base, self._project.name)[0]
            if not _NOT_A_CHECK.search(" ".join(hook.argv[:5])) and any(hook.covers(path, b"") for path in own)
        ]
        return named_apart(hooked(hooks))


def _install(site: Site, linter: Linter, requirements: Sequence[str]) -> None:
    folder = tool_folder(site, requirements)
    python = Path(sys.executable).resolve()
    site.environment.readable += {str(python), sys.base_prefix}.difference(site.environment.readable)
    # A hook may ask for a package in the tree, whose build is the change's code.
    installer = Installer(without_credentials(site))
    done = None if folder.exists() else installer.create(folder, python)
    if not done or done.ok:
        done = installer.install(folder, requirements)
    if not done.ok:
        note_failure(site, linter, done)
