"""Read pytest's configuration from the base commit."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.kit.parsing import Table
from autofix.ecosystems.python.manifests import Manifests, strings
from autofix.host import files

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
_PYTEST_FILES = ("test_*.py", "*_test.py")
# Without any configuration the suite may be meant for unittest or Django, which look for test*.py.
_UNITTEST_FILES = ("tests.py", "test.py", "tests_*.py", "*_tests.py", "tests/test*.py", "test/test*.py")


class PytestConfig:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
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
        tox = re.search(r"DJANGO_SETTINGS_MODULE\s*=\s*([\w.]+)\s*$", self._manifests.text("tox.ini"), re.M)
        return tox[1] if tox else found[1] if found else None

    @cached_property
    def manage_script(self) -> str | None:
        scripts = [name for name in self._manifests.files if re.fullmatch(r"([^/]+/)?manage\.py", name)]
        return min((name for name in scripts if not re.match("examples?|demo|docs", name)), key=len, default=None)

    @cached_property
    def file_patterns(self) -> list[str]:
        for_unittest = self.file is None or self.django_settings is not None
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
        if self.file is None:
            empty = checkout.temp / "pytest.ini"
            empty.write_text("[pytest]\n")
            yield ["-c", str(empty), f"--rootdir={checkout.root}", f"--confcutdir={checkout.root}", *widened]
            return
        original = checkout.tree / self._manifests.path(self.file)
        content = self._manifests.tree.read(self._manifests.path(self.file)) or b""
        options = [f"--rootdir={original.parent}", *widened]
        if _holds(original, content) or original.parent.resolve() != original.parent or not original.parent.is_dir():
            yield ["-c", str(original), *options]
            return
        # The copy lies beside the original, because paths in it are relative to its folder.
        copy = original.with_name(f".autofix-pytest{original.suffix}")
        if original.name.endswith("pytest.toml"):  # under any other name, pytest expects pyproject.toml's table
            content = re.sub(rb"(?m)^\[pytest\]", b"[tool.pytest]", content)
        files.remove(copy)
        copy.write_bytes(content)
        try:
            yield ["-c", str(copy), *options]
        finally:
            if copy.parent.resolve() == copy.parent:
                files.remove(copy)


def _holds(file: Path, content: bytes) -> bool:
    return file.is_file() and file.stat().st_size == len(content) and file.read_bytes() == content
