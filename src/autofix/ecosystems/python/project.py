"""Set up, test and check a Python project."""

import posixpath
import re
import sys
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Settings
from autofix.contracts.roles import Role
from autofix.contracts.runs import CheckReport, TestReport
from autofix.ecosystems import precommit
from autofix.ecosystems.base import Project, TestFileEdit, TestRequest
from autofix.ecosystems.kit.own_command import OwnCommand
from autofix.ecosystems.python.changed_tests import compare_test_files
from autofix.ecosystems.python.checks import BASE_COPY_PREFIX, LinterRunner
from autofix.ecosystems.python.declarations import Declarations
from autofix.ecosystems.python.doctests import with_doctests_of
from autofix.ecosystems.python.environment import VenvBuilder
from autofix.ecosystems.python.installer import without_credentials
from autofix.ecosystems.python.interpreter import find_interpreter, installed_pythons
from autofix.ecosystems.python.layout import PythonLayout
from autofix.ecosystems.python.linters import SETTINGS_FILES, Linter, Linters, linters_of_hooks, scripts
from autofix.ecosystems.python.manifests import FolderFiles, Manifests
from autofix.ecosystems.python.matrix import Cell, other_cells
from autofix.ecosystems.python.own_script import command_without_pytest, find_own_command
from autofix.ecosystems.python.plan import InstallPlan
from autofix.ecosystems.python.pytest_config import PytestConfig
from autofix.ecosystems.python.requirements import requirement_files
from autofix.ecosystems.python.runner import PytestRunner, probe_version
from autofix.host.tools import fingerprint, reported_version
from autofix.host.tree import Tree

_PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg")
_MARKERS = (*_PACKAGING, "Pipfile", "manage.py", "pytest.ini", "pytest.toml", "tox.ini", "noxfile.py")
_SETTINGS = (*_MARKERS, "tox.toml", "hatch.toml", "uv.toml", ".python-version", ".tool-versions", "runtime.txt")
_OTHER_LANGUAGES = ("package.json", "go.mod", "Cargo.toml", "pom.xml", "pubspec.yaml")
_BUILDS_NATIVE = re.compile(r"ext.modules|Extension\(|[Cc]ython|cffi_modules|maturin|.rust|meson|scikit.build|mypyc")
_NATIVE = re.compile(r"\.(c|cc|cpp|cxx|h|hpp|pyx|pxd|pxi|rs|f|f90)$|(^|/)(Cargo\.\w+|CMakeLists\.txt|meson\.build)$")
_INNER_PROJECT = re.compile(r"(?!tests?/|examples?/)[^/]+(/[^/]+)?/pyproject\.toml")
_EDITABLE = re.compile(r"(?:-e|--editable)[ =]*'?(?:file:)?([^['#;]+)")
_BUILD_HOOKS = ("hatch_build.py", "pdm_build.py")
_CODE_OR_PROSE = re.compile(r"\.(py|md|rst)$|README|CHANGE|HISTORY|NEWS|LICEN[CS]E|AUTHORS", re.I)
_LOCAL = re.compile(r"^(run|build)?(-e|--editable)?\.+/|@(file:|\.)|^-f|^--find-links")


class PythonProject(Project):
    name = "python"
    leftovers: tuple[str, ...] = (
        "__pycache__/", "*.pyc", "*.egg-info/", ".eggs/", ".venv/", ".tox/", ".nox/", ".hypothesis/",
        ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".coverage", ".coverage.*", "coverage.xml", "htmlcov/",
        f"{BASE_COPY_PREFIX}*",
    )  # fmt: skip

    def __init__(self, base: Tree, root: str, settings: Settings) -> None:
        self.root = root
        self._base = base
        self._settings = settings
        self._manifests = Manifests(base, root)
        self._config = PytestConfig(self._manifests)
        self._layout = PythonLayout(self._manifests, self._config)
        self._runner = PytestRunner(self._config, self._layout, settings.commands_for(self.name), base)

    def exists(self) -> bool:
        """Tell whether this is a Python project, and not another language's with a Python script or two."""
        manifests = self._manifests
        if self._settings.project.framework == self.name:
            return True
        if any(name in manifests for name in _OTHER_LANGUAGES):
            return self._layout.has_tests and self._is_marked
        is_monorepo = any(map(_INNER_PROJECT.fullmatch, manifests.files))  # its top is no project itself
        return self._is_marked or (self.root == "." and self._layout.has_tests and not is_monorepo)

    @property
    def _is_marked(self) -> bool:
        manifests = self._manifests
        is_application = "requirements.txt" in manifests and "__init__.py" not in manifests
        is_application &= posixpath.basename(self.root) not in ("tests", "test", "docs")
        has_code = any(name.endswith(".py") for name in manifests.files)
        return has_code and (is_application or any(name in manifests for name in _MARKERS))

    def describe(self) -> dict[str, str]:
        return dict(self._facts)

    @cached_property
    def _facts(self) -> dict[str, str]:
        origins = InstallPlan(Declarations(self._manifests), sys.version_info.minor).origins
        packaging = [name for name in (*_PACKAGING, "Pipfile") if name in self._manifests][:1]
        found = {
            "runner": " ".join(self._runner.command()),
            "configuration": self._config.file,
            "working folder": self._config.calls.folder if self._config.calls.folder != "." else None,
            "django settings": self._config.django_settings,
            "dependencies": ", ".join(packaging + origins) or "none declared",
            "checks": ", ".join(linter.name for linter in self._linters if linter.checks and not linter.left_out),
            "formatters": ", ".join(linter.name for linter in self._linters if linter.formats),
            "checks left out": ", ".join(linter.name for linter in self._linters if linter.left_out),
        }
        return {key: value for key, value in found.items() if value} | (self._own.describe() if self._own else {})

    def role(self, path: str) -> Role:
        if self._own and self._own.is_defined_in(path):
            return Role.HARNESS
        role = self._layout.role(path)
        is_lone_script = self._own and posixpath.relpath(path, self.root) in ("test.py", "tests.py")
        return Role.TEST if is_lone_script else role

    def test_part(self, path: str, before: bytes | None, after: bytes | None) -> bytes | None:
        runs_doctests = "--doctest-modules" in (*self._config.words("addopts"), *self._runner.command())
        if not (runs_doctests and path.endswith(".py") and before and after and self.role(path) is Role.SOURCE):
            return None
        return with_doctests_of(before, after)

    def test_file_edit(self, path: str, before: bytes, after: bytes) -> TestFileEdit | None:
        return None if self._own or not path.endswith(".py") else compare_test_files(before, after)

    def environment_inputs(self, tree: Tree) -> list[str]:
        manifests = Manifests(tree, self.root)
        declared = Declarations(manifests)
        lines = [*declared.everything, *declared.direct.values()]
        siblings = [found[1] for line in lines if (found := _EDITABLE.match(line))]
        names = [found for name in (*_SETTINGS, *SETTINGS_FILES, precommit.CONFIG) for found in manifests.upwards(name)]
        names += scripts(manifests)
        for folder in {".", *map(str.strip, siblings)}:
            # setup.py may take its requirements or entry points from a file that it names.
            named = re.findall(r"""["']([\w./-]+)["']""", manifests.text(f"{folder}/setup.py"))
            data = [name for name in named if not _CODE_OR_PROSE.search(name)]
            names += [folder, *(f"{folder}/{name}" for name in (*_PACKAGING, *_BUILD_HOOKS, *data))]
        names += [*declared.files_read, *declared.ci.files_read, *requirement_files(manifests)]
        names += filter(None, (declared.lock.file, self._config.file))
        if _compiles(manifests):
            names += ["build.py", *filter(_NATIVE.search, manifests.files)]
        return sorted({manifests.path(name) for name in names if name in manifests})

    def toolchain(self) -> object:
        python = find_interpreter(Declarations(self._manifests))
        usual = python and (reported_version(str(python.path), "-VV"), str(python.prefix), str(python.path))
        return usual, fingerprint(*installed_pythons()), probe_version()  # another cell may use any Python

    def matrix_cells(self, made: datetime) -> list[str]:
        return [name for name, cell in self._cells.items() if cell.minor or not self._runner.commands.setup]

    def with_own_command(self) -> Project | None:
        commands = self._runner.commands
        if self._own or commands.test or not (declared := command_without_pytest(self._base, self.root)):
            return None
        project = PythonProject(self._base, self.root, self._settings)
        project._own = OwnCommand(declared, self._base, self.root, project.role, commands)
        return project

    def has_unlocked_versions(self) -> bool:
        return not (self._runner.commands.setup or Declarations(self._manifests).lock.file)

    def dependencies(self, tree: Tree) -> object:
        return Declarations(Manifests(tree, self.root)).summary()

    def set_up(self, checkout: SandboxedCheckout) -> None:
        grants = checkout.grants
        if (grants.registry_env or grants.registry_files) and not self._may_have_credentials(checkout):
            checkout = without_credentials(checkout)
        # A hook without requirements of its own runs in the project's environment, so its tools belong there.
        local = linters_of_hooks([hook for hook in self._hooks if not hook.requirements])
        linters = [linter for linter in (*self._linters, *local) if linter.argv and not linter.left_out]
        linters = [] if checkout.is_dependant else linters
        # The cell may be one that only another project of the repository has.
        cell = self._cells.get(checkout.variant.cell, Cell()) if checkout.variant.cell else Cell()
        declared = Declarations(self._manifests)
        of_the_base = {*declared.everything, *declared.direct.values()}
        builder = VenvBuilder(checkout, self.root, self._runner, self._settings, linters, cell, of_the_base)
        builder.build(must_install_project=_compiles(self._manifests) or self._has_changed_build(checkout))
        if self._own:
            checkout.environment.test_command = list(self._own.declared.argv)

    def _may_have_credentials(self, checkout: SandboxedCheckout) -> bool:
        """Refuse credentials if the change decides where they are sent, or what code runs while they are available."""
        on_change = Declarations(Manifests(FolderFiles(checkout.tree), self.root))
        on_base = Declarations(self._manifests)
        if on_change.summary() != on_base.summary():
            return False
        builds_others = self._runner.commands.setup or any(map(_LOCAL.search, on_base.summary()))
        return not (builds_others and self._has_changed_build(checkout))

    def _has_changed_build(self, checkout: SandboxedCheckout) -> bool:
        files, inputs = FolderFiles(checkout.tree), self.environment_inputs(self._base)
        return checkout.build_is_changed or any(files.read(path) != self._base.read(path) for path in inputs)

    def can_list_tests(self) -> bool:
        return not self._own

    def run_tests(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport:
        return (self._own or self._runner).run(checkout, request)

    @cached_property
    def _own(self) -> OwnCommand | None:
        commands = self._runner.commands
        calls_pytest = self._runner.command()[0] == "pytest"
        declared = find_own_command(self._base, self.root, commands, self._config, calls_pytest=calls_pytest)
        return OwnCommand(declared, self._base, self.root, self.role, commands) if declared else None

    def run_checks(self, checkout: SandboxedCheckout, changed: Sequence[str]) -> list[CheckReport]:
        return LinterRunner(checkout, self._base, changed).check(self._linters)

    def format(self, checkout: SandboxedCheckout, paths: Sequence[str]) -> None:
        LinterRunner(checkout, self._base, paths).format(self._linters)

    @cached_property
    def _cells(self) -> dict[str, Cell]:
        return other_cells(Declarations(self._manifests))

    @cached_property
    def _hooks(self) -> list[precommit.Hook]:
        return precommit.read_hooks(self._base)

    @cached_property
    def _linters(self) -> list[Linter]:
        return Linters(self._manifests, self._layout, self._runner.commands, self._hooks).all


def _compiles(manifests: Manifests) -> bool:
    build = "\n".join(map(manifests.text, ("setup.py", "build.py"))) + str(manifests.pyproject("build-system"))
    return bool(_BUILDS_NATIVE.search(build + str(list(manifests.pyproject("tool", "setuptools")))))
