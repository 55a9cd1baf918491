"""Parse a project's manifests without running them. A broken file reads as empty: its own tool will complain."""

import ast
import configparser
import posixpath
import warnings
from functools import cached_property, lru_cache
from pathlib import Path

from autofix.host import files
from autofix.host.parsing import Table, parse_toml, table
from autofix.host.text import is_utf16
from autofix.host.tree import Tree

_FILE_LIMIT = 32 * 1024 * 1024
_PACKAGE_SWITCHES = {"uv": "package", "poetry": "package-mode", "pdm": "distribution"}


class FolderFiles:
    """This reads a folder through the same methods with which `Tree` reads a commit."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        found = files.under(folder, lambda it: it.name == ".git")
        self.entries = dict.fromkeys(sorted(str(file.relative_to(folder)) for file in found))

    def __contains__(self, path: str) -> bool:
        return path in self.entries

    def under(self, folder: str) -> list[str]:
        return [path for path in self.entries if folder == "." or path.startswith(f"{folder}/")]

    def read(self, path: str) -> bytes | None:
        file = self._folder / path
        is_ours = path in self and file.resolve().is_relative_to(self._folder) and file.is_file()
        return files.read_limited(file, _FILE_LIMIT, "a Python project's file") if is_ours else None

    def text(self, path: str) -> str:
        return (self.read(path) or b"").decode("utf-8-sig", errors="replace")


def strings(value: object) -> list[str]:
    """Return the entries of a TOML list, or the lines of an INI value."""
    if isinstance(value, str):
        value = value.replace("\\\n", " ").splitlines()
    entries = [entry.strip() for entry in value if isinstance(entry, str)] if isinstance(value, list | tuple) else []
    return [entry for entry in entries if entry and not entry.startswith("#")]


def parse_ini(text: str) -> Table:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError):
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


@lru_cache(128)
def _parse(text: str, is_toml: bool) -> Table:
    """Parse a text once, since every package of a workspace reads the lock file and the settings at its top."""
    return parse_toml(text) if is_toml else parse_ini(text)


@lru_cache(32)
def _syntax(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


class Manifests:
    """This reads a project's files, by names that are relative to the project's folder."""

    def __init__(self, tree: Tree | FolderFiles, root: str) -> None:
        self.tree = tree
        self.root = root
        self._parsed: dict[str, Table] = {}

    @cached_property
    def files(self) -> list[str]:
        return [path.removeprefix(f"{self.root}/") for path in self.tree.under(self.root)]

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.root, name))

    def __contains__(self, name: str) -> bool:
        return self.path(name) in self.tree

    def has_folder(self, name: str) -> bool:
        return bool(self.tree.under(self.path(name)))

    def text(self, name: str) -> str:
        content = self.tree.read(self.path(name)) or b""
        if is_utf16(content):  # what `pip freeze >` writes in PowerShell
            return content.decode("utf-16", errors="replace")
        return self.tree.text(self.path(name))

    def section(self, name: str, *keys: str) -> Table:
        if name not in self._parsed:
            is_toml = name.endswith((".toml", ".lock", "Pipfile"))
            self._parsed[name] = _parse(self.text(name), is_toml)
        return table(self._parsed[name], *keys)

    def pyproject(self, *keys: str) -> Table:
        return self.section("pyproject.toml", *keys)

    def syntax(self, name: str) -> ast.Module:
        return _syntax(self.text(name))

    def upwards(self, name: str) -> list[str]:
        """List the files of this name here and in the folders above, nearest first."""
        depth = 0 if self.root == "." else self.root.count("/") + 1
        return [found for up in range(depth + 1) if (found := "../" * up + name) in self]

    @cached_property
    def workspaces(self) -> list[str]:
        """List each pyproject.toml, here or above, that is the top of a uv workspace, nearest first."""
        return [name for name in self.upwards("pyproject.toml") if self.section(name, "tool", "uv", "workspace")]

    @property
    def is_package(self) -> bool:
        """Tell whether there is something to build and install."""
        if any(self.pyproject("tool", tool).get(key) is False for tool, key in _PACKAGE_SWITCHES.items()):
            return False
        if "setup.py" in self:
            return "setup(" in self.text("setup.py") or "setuptools" in self.text("setup.py")
        described = self.pyproject("project") or self.pyproject("tool", "poetry") or self.pyproject("tool", "flit")
        if self.pyproject("build-system"):
            return bool(described or self.section("setup.cfg", "metadata"))
        # With no backend named, setuptools builds it, but only a layout that it can make out.
        name = str(self.pyproject("project").get("name")).lower().replace("-", "_")
        return bool(self.pyproject("tool", "setuptools")) or f"src/{name}/__init__.py" in self
