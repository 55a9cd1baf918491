"""A project's declarations, parsed and never run. A broken file reads as empty: the tool that owns it will complain."""

import ast
import configparser
import posixpath
import tomllib
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from autofix.ecosystems.tree import Tree

Table = Mapping[str, Any]


def table(holder: object, *keys: str) -> Table:
    for key in keys:
        holder = holder.get(key) if isinstance(holder, Mapping) else None
    return holder if isinstance(holder, Mapping) else {}


def strings(value: object) -> list[str]:
    """The entries of a TOML list, or the lines of an INI value."""
    if isinstance(value, str):
        value = value.splitlines()
    entries = [entry.strip() for entry in value if isinstance(entry, str)] if isinstance(value, list | tuple) else []
    return [entry for entry in entries if entry and not entry.startswith("#")]


def parse_toml(text: str) -> Table:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}


def parse_ini(text: str) -> Table:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError):
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


class Manifests:
    """Names are relative to the project's folder."""

    def __init__(self, tree: Tree, root: str) -> None:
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

    def text(self, name: str) -> str:
        content = self.tree.read(self.path(name)) or b""
        if content.startswith((b"\xff\xfe", b"\xfe\xff")):  # what `pip freeze >` writes in PowerShell
            return content.decode("utf-16", errors="replace")
        return self.tree.text(self.path(name))

    def section(self, name: str, *keys: str) -> Table:
        if name not in self._parsed:
            is_toml = name.endswith((".toml", ".lock", "Pipfile"))
            self._parsed[name] = (parse_toml if is_toml else parse_ini)(self.text(name))
        return table(self._parsed[name], *keys)

    def pyproject(self, *keys: str) -> Table:
        return self.section("pyproject.toml", *keys)

    def syntax(self, name: str) -> ast.Module:
        try:
            return ast.parse(self.text(name))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return ast.Module([], [])

    def upwards(self, name: str) -> list[str]:
        """The files of this name here and in the folders above, nearest first."""
        depth = 0 if self.root == "." else self.root.count("/") + 1
        return [found for up in range(depth + 1) if (found := "../" * up + name) in self]

    @property
    def is_package(self) -> bool:
        """Whether there is something to build and install."""
        if self.pyproject("tool", "uv").get("package") is False:
            return False
        if self.pyproject("tool", "poetry").get("package-mode") is False:
            return False
        if self.pyproject("tool", "pdm").get("distribution") is False:
            return False
        described = self.pyproject("project") or self.pyproject("tool", "poetry") or self.pyproject("tool", "flit")
        has_backend = bool(self.pyproject("build-system"))
        return "setup.py" in self or (has_backend and bool(described or self.section("setup.cfg", "metadata")))
