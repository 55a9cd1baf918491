"""What a careful person runs to check a fix, with the project's plain tools. It runs in the sandbox, for safety."""

import re
import shlex
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from uv import find_uv_bin

from autofix.checkout import SandboxedCheckout
from autofix.contracts.runs import TestRef
from autofix.ecosystems.node.runners import TYPE_CHECKERS
from autofix.ecosystems.node.type_tests import holds_type_tests
from autofix.ecosystems.python.installer import site_packages
from autofix.host.sandbox import SANDBOXES
from autofix.host.sandbox.base import Access, Confinement
from autofix.host.tools import SYSTEM_PATH, network_variables
from autofix.lab.lab import Lab
from benchmarks.corpus.materialize import git

NAME_OPTIONS = {"jest": "-t", "vitest": "-t", "mocha": "-g"}


class ByHand:
    """A clone with the interpreter and the package versions that autofix chose, so that both run the same tests."""

    def __init__(self, lab: Lab, repo: Path, folder: Path) -> None:
        self._lab, self._repo, self._folder = lab, repo, folder
        self._tree, self._venv = folder / "tree", folder / "venv"
        self._theirs: SandboxedCheckout = lab.execute(lab.base.id, lambda checkout: checkout)[0]
        self._facts = lab.project.describe()
        self._is_python = lab.project.name == "python"

    def install(self) -> float:
        """Clone, and time an install with an empty package cache."""
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)
        git(self._folder, "clone", "--quiet", "--branch=main", str(self._repo), "tree")
        return self._run(self._python_install() if self._is_python else self._node_install(), online=True, passes=True)

    def check(self, tests_only: str, head: str, tests: Sequence[TestRef]) -> tuple[float, float]:
        """Time the suite on the base, the new tests once red and twice green, and the suite on the fix.

        Return their sum, and the time of the last alone.
        """
        suite, new_tests = self._python_commands(tests) if self._is_python else self._node_commands(tests)
        steps = (
            ("origin/main", [(suite, None)]),
            (tests_only, [(new_tests, False)]),
            (head, [(new_tests, True), (new_tests, True), (suite, None)]),
        )
        seconds = []
        for revision, commands in steps:
            git(self._tree, "read-tree", "--reset", "-u", revision)
            seconds += [self._run(command, passes=passes) for command, passes in commands]
        return sum(seconds), seconds[-1]

    def _python_install(self) -> str:
        theirs, uv = self._theirs.env_dir / "venv", find_uv_bin()
        installed = list(site_packages(theirs).glob("*.dist-info"))
        local = [it for it in installed if (it / "direct_url.json").exists()]
        pins = [it.stem.replace("-", "==") for it in installed if it not in local]
        create = [uv, "venv", "--no-config", "--python", str((theirs / "bin/python").resolve()), str(self._venv)]
        install = [uv, "pip", "install", "--no-config", *pins, *(["--editable", "."] if local else [])]
        return f"{shlex.join(create)} && {shlex.join(install)}"

    def _node_install(self) -> str:
        manager = self._facts["dependencies"]
        if "pnpm" in manager or "yarn" in manager.lower():
            return "pnpm install" if "pnpm" in manager else "yarn install || yarn install --ignore-engines"
        versions = self._theirs.environment.versions
        gone = [f"devDependencies.{name}" for name in versions if versions[name] == "not installed"]
        if gone:  # they cannot be downloaded here, and autofix went on without them
            return f"npm pkg delete {shlex.join(gone)} && npm install --no-audit --no-fund"
        install = f"npm {'ci' if (self._tree / 'package-lock.json').exists() else 'install'} --no-audit --no-fund"
        return f"{install} || {install} --legacy-peer-deps"

    def _python_commands(self, tests: Sequence[TestRef]) -> tuple[str, str]:
        # Like autofix, it measures no coverage, and runs on although a file does not load.
        command = [*self._theirs.environment.test_command, "--continue-on-collection-errors"]
        command += ["--no-cov"] if any(site_packages(self._venv).glob("pytest_cov")) else []
        names = ["::".join(filter(None, (ref.file, ref.function))) for ref in tests]
        return shlex.join(command), shlex.join([*self._without_paths(command), *names])

    def _node_commands(self, tests: Sequence[TestRef]) -> tuple[str, str]:
        calls = [shlex.split(call) for call in self._facts["command"].split(" && ")]
        suite = " && ".join(shlex.join(call) for call in calls if self._runs_tests(call[0]))
        words = [*self._without_paths(calls[0]), *sorted({ref.file for ref in tests})]
        if (option := NAME_OPTIONS.get(self._facts["runner"])) and all(ref.function for ref in tests):
            names = (str(ref.function).rpartition(" > ")[2] for ref in tests)
            words += [option, "|".join(re.sub(r"\W", ".", name) for name in names)]
        return suite, shlex.join(words)

    def _runs_tests(self, program: str) -> bool:
        """Tell whether the program belongs to the suite. A type checker is a linter, unless there are type tests."""
        files = (self._tree / path for path in self._lab.base.entries)
        return program not in TYPE_CHECKERS or any(holds_type_tests(file, self._tree, program) for file in files)

    def _without_paths(self, words: Sequence[str]) -> list[str]:
        def is_path(before: str, word: str) -> bool:
            is_there = "=" not in word and ("*" in word or (self._tree / word).exists())
            return is_there and bool(before) and before not in ("-c", "--config", "-r", "--require")

        return [word for before, word in zip(["", *words], words, strict=False) if not is_path(before, word)]

    def _run(self, command: str, *, online: bool = False, passes: bool | None = None) -> float:
        theirs = self._theirs
        path = [folder.replace(str(theirs.tree), str(self._tree)) for folder in theirs.environment.path]
        given = theirs.environment.variables.items()
        variables = {name: value for name, value in given if "/" not in value and not name.startswith("PYTHON")}
        variables |= {
            "PATH": ":".join([f"{self._venv}/bin", *path[self._is_python :], *SYSTEM_PATH]),
            "HOME": str(self._folder),
            "TMPDIR": str(self._folder),
            "VIRTUAL_ENV": str(self._venv),
            "LANG": "C.UTF-8",
            "CI": "true",
            "UV_SYSTEM_CERTS": "1",
            **(network_variables() if online else {}),
        }
        certificates = [value for value in network_variables().values() if value.startswith("/")]
        readable = (theirs.env_dir, find_uv_bin(), *theirs.environment.readable, *certificates)
        access = Access(writable=(self._folder,), readable=tuple(map(Path, readable)), network=online)
        started = time.monotonic()
        done = Confinement(SANDBOXES["bubblewrap"], access, variables).run(
            ["sh", "-c", command], cwd=self._tree, timeout=1800
        )
        if passes not in (None, done.ok):
            raise SystemExit(f"By hand, `{command}` should {'pass' if passes else 'fail'}:\n{done.output[-2000:]}")
        return time.monotonic() - started
