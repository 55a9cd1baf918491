"""Install and run a repository's pre-commit hooks, as checks and as formatters, in a project of any language."""

import re
import sys
from collections.abc import Sequence
from functools import cache, cached_property, partial
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.config.programs import USUAL_PROGRAMS
from autofix.contracts.runs import CheckReport
from autofix.ecosystems import precommit
from autofix.ecosystems.base import Project
from autofix.ecosystems.python.checks import LinterRunner, note_failure, tool_folder, warm_up
from autofix.ecosystems.python.installer import Installer, without_credentials
from autofix.ecosystems.python.linters import Linter, linters_of_hooks
from autofix.host.process import ProcessResult
from autofix.host.tools import find_tool
from autofix.host.tree import Tree

_FROM_AN_INDEX = re.compile(r"(?!.*\.(whl|zip|gz|tar|tgz|bz2|xz)\b)\w[\w.-]*(\[[\w, -]*\])? *([<>=!~][^@/]*)?")


class Hooks:
    def __init__(self, project: Project, base: Tree) -> None:
        self._project = project
        self._base = base

    @property
    def environment_inputs(self) -> list[str]:
        return [precommit.CONFIG] if precommit.CONFIG in self._base else []

    def describe(self) -> dict[str, str]:
        hooks = [linter.hook for linter in self._linters if linter.hook]
        found = {
            "hooks": ", ".join(hook.id for hook in hooks if not hook.left_out),
            "hooks left out": ", ".join(hook.id for hook in hooks if hook.left_out),
        }
        return {key: value for key, value in found.items() if value}

    def set_up(self, checkout: SandboxedCheckout) -> None:
        """Install the hooks. One that cannot be installed does not stop the tests: its check says what went wrong."""
        install = cache(partial(_install, checkout))
        for linter in self._linters:
            assert linter.hook
            if linter.left_out:
                continue
            if not linter.hook.requirements:
                _offer_program(checkout, linter.argv[0])
            elif (done := install(linter.hook.requirements)).ok:
                warm_up(checkout, linter)
            else:
                note_failure(checkout, linter, done)

    def check(self, checkout: SandboxedCheckout, changed: Sequence[str]) -> list[CheckReport]:
        return LinterRunner(checkout, self._base, changed).check(self._linters) if self._linters else []

    def format(self, checkout: SandboxedCheckout, paths: Sequence[str]) -> None:
        LinterRunner(checkout, self._base, paths).format(self._linters)

    @cached_property
    def _linters(self) -> list[Linter]:
        return linters_of_hooks(precommit.read_hooks(self._base, self._project.name))


def _offer_program(checkout: SandboxedCheckout, program: str) -> None:
    """Make the user's program available in the sandbox, unless the project's environment has its own."""
    is_there = any(Path(folder, program).exists() for folder in checkout.environment.path)
    # In a Python project, the user's own `pip` or `mypy` would see another environment than the project's.
    is_python = "VIRTUAL_ENV" in checkout.environment.variables
    if program in USUAL_PROGRAMS and not is_there and not is_python and (tool := find_tool(program)):
        checkout.environment.use(tool)


def _install(checkout: SandboxedCheckout, requirements: Sequence[str]) -> ProcessResult:
    """Make a hook's own environment, with the project's Python if it has one, since linters parse with theirs."""
    if venv := checkout.environment.variables.get("VIRTUAL_ENV"):
        python = Path(venv, "bin/python")
    else:
        python = Path(sys.executable).resolve()
        checkout.environment.readable += {str(python), sys.base_prefix}.difference(checkout.environment.readable)
    # A hook may ask for a package in the tree, whose build is the change's code.
    is_from_an_index = all(map(_FROM_AN_INDEX.fullmatch, requirements))
    folder = tool_folder(checkout, requirements)
    installer = Installer(checkout if is_from_an_index else without_credentials(checkout), folder)
    created = installer.create(python)
    return installer.install(requirements) if created.ok else created
