"""Read pytest's configuration from the base commit."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from functools import cached_property
from pathlib import PurePosixPath

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.python.manifests import Manifests, strings
from autofix.ecosystems.python.suite_calls import SuiteCalls
from autofix.host import files
from autofix.host.parsing import Table

# In pytest's own order. A file named after pytest counts even when it is empty.
_PLACES = (
    ("pytest.toml", ("pytest",)),
    (".pytest.toml", ("pytest",)),
    ("pytest.ini", ("pytest",)),
    (".pytest.ini", ("pytest",)),
    ("pyproject.toml", ("tool", "pytest", "ini_options")),
    ("pyproject.toml", ("tool", "pytest")),
    ("tox.ini", ("pytest",)),
    ("setup.cfg", ("tool:pytest",)),
)
_SETS_DJANGO_UP = re.compile(r"settings\.configure|DJANGO_SETTINGS_MODULE|django\.setup")
_TEST_SETTINGS = re.compile(r"(?!examples?/|demo|docs/)(\w+/){0,2}(tests?_?)?settings(_tests?)?\.py")
_EXITS = re.compile(r"\bexit\(|\bmain\(")
_HOLDS_TESTS = re.compile(r"def test_|class \w+\(.*Test|import \*")
_PYTEST_FILES = ("test_*.py", "*_test.py")
# Without any configuration the suite may be meant for unittest or Django, which look for test*.py.
_UNITTEST_FILES = ("tests.py", "test.py", "tests_*.py", "*_tests.py", "tests/test*.py", "test/test*.py")
_SIDE_FOLDERS = (
    "examples",
    "example",
    "samples",
    "demo",
    "docs",
    "doc",
    "docs_src",
    "bench",
    "benchmark",
    "benchmarks",
)


class PytestConfig:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        self.calls = SuiteCalls(manifests)
        found = [
            (name, section)
            for place, keys in _PLACES
            for name in manifests.upwards(place)
            if (section := manifests.section(name, *keys)) or "pytest" in place
        ]
        self.file: str | None
        self.values: Table
        self.file, self.values = min(found, key=lambda pair: pair[0].count("/"), default=(None, {}))

    def words(self, key: str) -> list[str]:
        value = self.values.get(key)
        if not isinstance(value, str):
            return strings(value)
        try:
            return shlex.split(value)
        except ValueError:
            return value.split()

    @cached_property
    def django_settings(self) -> str | None:
        """Return the settings module that `manage.py test` would use, unless pytest's configuration names its own."""
        if any(key.upper() == "DJANGO_SETTINGS_MODULE" for key in self.values):
            return None
        pattern = r"""DJANGO_SETTINGS_MODULE["']\s*(?:,|\]\s*=)\s*["']([\w.]+)["']"""
        scripts = (self.manage_script or "manage.py", "runtests.py", "tests/runtests.py")
        found = re.search(pattern, "\n".join(map(self._manifests.text, scripts)))
        return self.calls.django_settings or (found[1] if found else self._settings_among_tests())

    @property
    def django_import_roots(self) -> list[str]:
        """Return the folder from which the settings are imported, if a script there would have put it on the path."""
        own = (str(value) for key, value in self.values.items() if key.upper() == "DJANGO_SETTINGS_MODULE")
        module = (self.django_settings or next(own, "")).replace(".", "/")
        endings = (f"/{module}.py", f"/{module}/__init__.py")
        folders = [
            f"/{it}".removesuffix(end)[1:] for it in self._manifests.files for end in endings if f"/{it}".endswith(end)
        ]
        return [] if "" in folders else sorted(folders, key=lambda it: (not it.startswith("test"), len(it)))[:1]

    def _settings_among_tests(self) -> str | None:
        """Return the settings module that a reusable Django app keeps with its tests, unless they set Django up."""
        manifests = self._manifests
        loaders = (it for it in manifests.files if re.fullmatch(r"(\w+/){0,2}(conftest|tests?/__init__)\.py", it))
        if any(_SETS_DJANGO_UP.search(manifests.text(name)) for name in loaders):
            return None
        names = [name for name in manifests.files if _TEST_SETTINGS.fullmatch(name) and "test" in name]
        found = min(
            (it for it in names if re.search(r"(?m)^INSTALLED_APPS\b", manifests.text(it))), key=len, default=None
        )
        return found and found.removeprefix("src/").removesuffix(".py").replace("/", ".")

    def reaches(self, path: str) -> bool:
        """Tell whether pytest looks at this file of the tree when it is given no path."""
        name = posixpath.relpath(path, self._manifests.root)
        places = [name, *map(str, PurePosixPath(name).parents)]
        if self.test_paths and not any(fnmatch(place, it) for place in places for it in self.test_paths):
            return False
        ignored = re.findall(r"--ignore(?:-glob)?[= ](\S+)", " ".join(self.words("addopts"))) + self.side_folders
        return not any(fnmatch(place, posixpath.normpath(it)) for place in places for it in ignored)

    @cached_property
    def test_paths(self) -> list[str]:
        """Return `testpaths` if they apply: pytest ignores those of a folder above, and those that do not exist."""
        paths = [] if "/" in (self.file or "") else [posixpath.normpath(path) for path in self.words("testpaths")]
        exist = any("*" in path or path in self._manifests or self._manifests.has_folder(path) for path in paths)
        return paths if exist else []

    @cached_property
    def side_folders(self) -> list[str]:
        """List the folders such as `examples` that plain pytest would search, but the project's own calls do not."""
        named = {path.partition("/")[0] for path in self.calls.paths}
        if self.test_paths or not named or "." in named:
            return []
        return [name for name in _SIDE_FOLDERS if name not in named and self._manifests.has_folder(name)]

    @cached_property
    def _launchers(self) -> list[str]:
        """List the scripts that start the suite, and that only autofix's wider patterns would take for tests."""
        wider = [] if "python_files" in self.values else self.file_patterns[len(_PYTEST_FILES) :]
        names = (name for name in self._manifests.files if wider and name.endswith(".py") and "test" in name)
        only_wider = (
            name
            for name in names
            if any(map(PurePosixPath(name).match, wider)) and not any(map(PurePosixPath(name).match, _PYTEST_FILES))
        )
        texts = ((name, self._manifests.text(name)) for name in only_wider)
        return [name for name, text in texts if _EXITS.search(text) and not _HOLDS_TESTS.search(text)]

    @cached_property
    def manage_script(self) -> str | None:
        scripts = [name for name in self._manifests.files if re.fullmatch(r"([^/]+/)?manage\.py", name)]
        return min((name for name in scripts if not re.match("examples?|demo|docs", name)), key=len, default=None)

    @cached_property
    def file_patterns(self) -> list[str]:
        calls = [" ".join(words) for words in self.calls.commands]
        has_pytests_own = bool(calls) and all("pytest" in call and ".py" not in call for call in calls)
        for_unittest = (self.file is None and not has_pytests_own) or self.django_settings is not None
        return self.words("python_files") or [*_PYTEST_FILES, *(_UNITTEST_FILES if for_unittest else ())]

    @property
    def implied_options(self) -> list[str]:
        """Return the options that plain `pytest` needs to find this project's tests."""
        if "python_files" in self.values:
            return []
        names = {posixpath.basename(name) for name in self._manifests.files if name.endswith(".py")}
        unusual = any(re.fullmatch(r"test(?!_).*|.*_tests\.py", name) for name in names)
        widened = len(self.file_patterns) > len(_PYTEST_FILES)
        return ["-o", f"python_files={' '.join(self.file_patterns)}"] if unusual and widened else []

    @contextmanager
    def base_options(self, checkout: SandboxedCheckout) -> Iterator[list[str]]:
        """Yield options that make pytest read the base's configuration, whatever the checked-out tree has."""
        widened = [] if "python_files" in self.values else ["-o", f"python_files={' '.join(self.file_patterns)}"]
        widened += [f"--ignore={checkout.root / name}" for name in (*self.side_folders, *self._launchers)]
        if self.file is None:
            empty = checkout.temp / "pytest.ini"
            empty.write_text("[pytest]\n")
            yield ["-c", str(empty), f"--rootdir={checkout.root}", f"--confcutdir={checkout.root}", *widened]
            return
        path = self._manifests.path(self.file)
        original, content = checkout.tree / path, self._manifests.tree.read(path) or b""
        options = [f"--rootdir={original.parent}", *widened]
        if checkout.read(path) == content or not files.is_direct(original) or not original.parent.is_dir():
            yield ["-c", str(original), *options]
            return
        # The copy lies beside the original, because paths in it are relative to its folder.
        copy = posixpath.join(posixpath.dirname(path), f".autofix-pytest{original.suffix}")
        if original.name.endswith("pytest.toml"):  # under any other name, pytest expects pyproject.toml's table
            content = re.sub(rb"(?m)^\[pytest\]", b"[tool.pytest]", content)
        with checkout.replacing({copy: content}):
            yield ["-c", str(checkout.tree / copy), *options]
