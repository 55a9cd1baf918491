"""Read a package.json in a stored tree, and the workspace around it."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from autofix.ecosystems.node.globs import glob_regex
from autofix.host.tree import Tree

MANIFEST = "package.json"
DEPENDENCY_KEYS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")


def parse_object(text: str) -> dict[str, Any]:
    """Parse a JSON object. Anything else counts as empty: the package manager will say what is wrong with it."""
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


@dataclass(frozen=True)
class NodePackage:
    tree: Tree
    folder: str

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, name))

    def has(self, name: str) -> bool:
        return self.path(name) in self.tree

    def text(self, name: str) -> str:
        return self.tree.text(self.path(name))

    def has_file_like(self, pattern: str) -> bool:
        """Tell whether a file directly in the package's folder matches the regular expression."""
        names = (posixpath.relpath(path, self.folder) for path in self.tree.under(self.folder))
        return any("/" not in name and re.fullmatch(pattern, name) for name in names)

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return parse_object(self.text(MANIFEST))

    def table(self, key: str) -> dict[str, str]:
        value = self.manifest.get(key)
        return {k: v for k, v in value.items() if isinstance(v, str)} if isinstance(value, dict) else {}

    def dev_engine(self, kind: str, name: str) -> str:
        """Return the versions of a runtime or a package manager that `devEngines` asks for, if any."""
        engines = self.manifest.get("devEngines")
        found = engines.get(kind) if isinstance(engines, dict) else None
        choices = (it for it in (found if isinstance(found, list) else [found]) if isinstance(it, dict))
        return next((str(it.get("version", "")) for it in choices if it.get("name") == name), "")

    @property
    def name(self) -> str:
        return str(self.manifest.get("name", ""))

    @property
    def scripts(self) -> dict[str, str]:
        return self.table("scripts")

    @cached_property
    def dependencies(self) -> set[str]:
        return {name for key in DEPENDENCY_KEYS for name in self.table(key)}

    def can_use(self, dependency: str) -> bool:
        return dependency in self.dependencies or dependency in self.workspace.dependencies

    @cached_property
    def workspace(self) -> "NodePackage":
        """Return where dependencies are installed: the nearest package that lists this one as a member, or itself."""
        above = (NodePackage(self.tree, str(folder)) for folder in PurePosixPath(self.folder).parents)
        return next((top for top in above if self in top.members), self)

    @cached_property
    def members(self) -> list["NodePackage"]:
        patterns = [(text.startswith("!"), re.compile(glob_regex(text.lstrip("!")))) for text in self._member_globs()]
        if not patterns:
            return []
        folders = [
            posixpath.dirname(path)
            for path in self.tree.under(self.folder)
            if path.endswith(f"/{MANIFEST}") and "node_modules/" not in path and path != self.path(MANIFEST)
        ]

        def is_member(folder: str) -> bool:
            name = posixpath.relpath(folder, self.folder)
            return {negated for negated, pattern in patterns if pattern.fullmatch(name)} == {False}

        return [NodePackage(self.tree, folder) for folder in folders if is_member(folder)]

    def with_siblings(self) -> list["NodePackage"]:
        """List the workspace's packages that this one needs, in dependency order, and then this one."""
        by_name = {member.name: member for member in self.workspace.members}
        seen: set[str] = set()

        def visit(package: NodePackage) -> Iterator[NodePackage]:
            if package.folder not in seen:
                seen.add(package.folder)
                for name in sorted(package.dependencies & by_name.keys()):
                    yield from visit(by_name[name])
                yield package

        return list(visit(self))

    @cached_property
    def entry_points(self) -> list[str]:
        return list(_strings([self.manifest.get(key) for key in ("main", "module", "exports", "bin")]))

    @cached_property
    def output_folders(self) -> list[str]:
        """List the folders of its entry points that the tree lacks, and that a build must therefore make."""
        tops = {parts[0] for entry in self.entry_points if len(parts := PurePosixPath(entry).parts) > 1}
        return sorted(top for top in tops if re.fullmatch(r"\w[\w.-]*", top) and not self.tree.under(self.path(top)))

    def _member_globs(self) -> list[str]:
        if self.has("pnpm-workspace.yaml"):
            from ruamel.yaml import YAML
            from ruamel.yaml.error import YAMLError

            try:
                declared = YAML(typ="safe").load(self.text("pnpm-workspace.yaml"))
            except YAMLError:
                return []
        else:
            declared = self.manifest.get("workspaces")
        return list(_strings(declared.get("packages") if isinstance(declared, dict) else declared))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
