"""Find where a Python project keeps its code and its tests."""

import posixpath
import re
from collections.abc import Callable
from fnmatch import fnmatch
from functools import cache, cached_property
from pathlib import PurePosixPath

from autofix.contracts.roles import Role
from autofix.ecosystems.python.manifests import Manifests, strings
from autofix.ecosystems.python.pytest_config import PytestConfig

_HARNESS = {
    "conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml",
    "tox.ini", "tox.toml", "noxfile.py", ".coveragerc", "runtests.py",
}  # fmt: skip
_TEST_FOLDER = re.compile(
    r"((unit|integration|functional|e2e)[_-]?)?tests?|tests?[_-]\w+|\w+[_-]tests|testing|testsuite"
)
_DATA_FOLDER = re.compile(r"__snapshots__|test[_-]?data")
_HAS_TESTS = re.compile(r"^[ \t]*(async\s+)?def test|^class Test|^class \w+\((?>.*?Test).*\):\s+(pass|\w+ =)", re.M)


class PythonLayout:
    def __init__(self, manifests: Manifests, config: PytestConfig) -> None:
        self._manifests = manifests
        self._config = config
        self.role: Callable[[str], Role] = cache(lambda path: self._role(PurePosixPath(path)))

    @cached_property
    def import_roots(self) -> list[str]:
        """Return the folders, relative to the project's, from which its code is imported."""
        manifests = self._manifests
        declared = [
            *strings(manifests.pyproject("tool", "setuptools", "packages", "find").get("where")),
            *strings(manifests.pyproject("tool", "setuptools", "package-dir").get("")),
            *strings(manifests.section("setup.cfg", "options.packages.find").get("where")),
            posixpath.dirname(self._config.manage_script or ""),
        ]
        usual = [folder for folder in ("src", "lib", "python") if f"{folder}/__init__.py" not in manifests]
        folders = [posixpath.normpath(folder) for folder in (*declared, *usual)]
        sources = [name for name in manifests.files if name.endswith(".py")]
        return [*dict.fromkeys(f for f in folders if any(name.startswith(f"{f}/") for name in sources)), "."]

    @cached_property
    def packages(self) -> list[str]:
        """Return the project's outermost importable names, such as `shop` or, in a namespace, `acme.shop`."""
        names: set[str] = set()
        for name in self._manifests.files:
            root = next(root for root in self.import_roots if root == "." or name.startswith(f"{root}/"))
            found = re.fullmatch(r"(\w+(?:/\w+)?)/__init__\.py|(?!__)(\w+)\.py", name.removeprefix(f"{root}/"))
            if found and self.role(self._manifests.path(name)) is Role.SOURCE:
                names.add((found[1] or found[2]).replace("/", "."))
        return sorted(name for name in names if "." not in name or name.partition(".")[0] not in names)

    @property
    def has_tests(self) -> bool:
        return any(self._is_named_as_test(PurePosixPath(name)) for name in self._manifests.files)

    def _role(self, path: PurePosixPath) -> Role:
        if path.name in _HARNESS:
            return Role.HARNESS
        in_tests = any(self._is_test_folder(folder) for folder in self._folders_of(path))
        is_reached = self._config.reaches(str(path))
        if self._is_named_as_test(path) and (in_tests or (is_reached and not self._is_shipped_helper(str(path)))):
            return Role.TEST
        if is_reached and self._is_collected_under_any_name(path):
            return Role.TEST
        if in_tests and path.suffix != ".py" and self._is_doctest_file(path):
            return Role.TEST
        return Role.SUPPORT if in_tests else Role.SOURCE

    def _folders_of(self, path: PurePosixPath) -> list[PurePosixPath]:
        """List the file's parent folders inside the project, which may itself lie in a folder called `tests`."""
        root = PurePosixPath(self._manifests.root)
        return [folder for folder in path.parents if not root.is_relative_to(folder)]

    def _is_named_as_test(self, path: PurePosixPath) -> bool:
        return path.suffix == ".py" and any(
            fnmatch(f"/{path}", f"*/{pattern}") if "/" in pattern else fnmatch(path.name, pattern)
            for pattern in self._config.file_patterns
            if pattern != "*.py" or any(_TEST_FOLDER.fullmatch(part) for part in path.parts)
        )

    def _is_collected_under_any_name(self, path: PurePosixPath) -> bool:
        """Tell whether this file has tests, and `testpaths` names it or `python_files` takes every module."""
        config, tree = self._config, self._manifests.tree
        is_listed = str(path) in map(self._manifests.path, config.test_paths)
        if path.suffix != ".py" or not (is_listed or (config.test_paths and "*.py" in config.file_patterns)):
            return False
        if str(path) in tree:
            return bool(_HAS_TESTS.search(tree.text(str(path))))
        modules = [name for name in tree.under(str(path.parent)) if name.endswith(".py") and "__init__" not in name]
        return bool(modules) and all(self.role(name).is_test_side for name in modules)

    def _is_doctest_file(self, path: PurePosixPath) -> bool:
        globs = re.findall(r"--doctest-glob[= ](\S+)", " ".join(self._config.words("addopts")))
        return any(fnmatch(path.name, glob) for glob in globs or ["test*.txt"])

    def _is_shipped_helper(self, path: str) -> bool:
        """Tell whether a file such as `test_tools.py` only offers helpers to the package's users and holds no test."""
        tree = self._manifests.tree
        in_package = posixpath.join(posixpath.dirname(path), "__init__.py") in tree
        is_stub = posixpath.basename(path) == "tests.py"  # as Django's startapp leaves it
        return path in tree and in_package and not is_stub and not _HAS_TESTS.search(tree.text(path))

    def _is_test_folder(self, folder: PurePosixPath) -> bool:
        if folder.name == "tests" or _DATA_FOLDER.fullmatch(folder.name) or str(folder) in self._test_paths:
            return True
        if not _TEST_FOLDER.fullmatch(folder.name):
            return False
        # A package's `testing` or `test` without any tests is part of what it offers.
        is_shipped = f"{folder}/__init__.py" in self._manifests.tree or folder.name != "test"
        is_subpackage = f"{folder.parent}/__init__.py" in self._manifests.tree
        if is_subpackage and is_shipped and not self._config.reaches(f"{folder}/test_any.py"):
            return False
        return folder in self._folders_with_tests or not is_shipped or folder in self._helper_folders

    @cached_property
    def _helper_folders(self) -> set[PurePosixPath]:
        """Return the project's own `testing` and `test`. Beside its code, such names only serve its tests."""
        return {PurePosixPath(self._manifests.path(name)) for name in ("testing", "test") if self.has_tests}

    @cached_property
    def _folders_with_tests(self) -> set[PurePosixPath]:
        paths = map(PurePosixPath, self._manifests.tree.entries)
        return {folder for path in paths if self._is_named_as_test(path) for folder in path.parents}

    @cached_property
    def _test_paths(self) -> set[str]:
        """Return the `testpaths` that hold only tests. Others are listed for their doctests, and stay source."""
        return set(filter(self._holds_only_tests, map(self._manifests.path, self._config.words("testpaths"))))

    def _holds_only_tests(self, folder: str) -> bool:
        modules = [PurePosixPath(path) for path in self._manifests.tree.under(folder) if path.endswith(".py")]
        others = [module for module in modules if not self._is_named_as_test(module)]
        return len(others) < len(modules) and all(it.name in ("__init__.py", "conftest.py") for it in others)
