"""Read a package.json in a stored tree, and the workspace around it."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from autofix.ecosystems.node.globs import glob_regex
from autofix.host.parsing import parse_object, parse_yaml, table
from autofix.host.tree import Tree

MANIFEST = "package.json"
DEPENDENCY_KEYS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")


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

    def files_like(self, pattern: str) -> list[str]:
        """List the names of the files directly in the package's folder that match the regular expression."""
        names = (path.removeprefix(f"{self.folder}/") for path in self.tree.under(self.folder))
        return [name for name in names if "/" not in name and re.fullmatch(pattern, name)]

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return parse_object(self.text(MANIFEST))

    def table(self, key: str) -> dict[str, str]:
        return {name: value for name, value in table(self.manifest, key).items() if isinstance(value, str)}

    def dev_engine(self, kind: str, name: str) -> str:
        """Return the versions of a runtime or a package manager that `devEngines` asks for, if any."""
        found = table(self.manifest, "devEngines").get(kind)
        choices = map(table, found if isinstance(found, list) else [found])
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
        globs = self._member_globs()
        globs += [text.removesuffix("/**") for text in globs if text.endswith("/**")]  # `docs/**` includes `docs`
        patterns = [(text.startswith("!"), re.compile(glob_regex(text.lstrip("!")))) for text in globs]
        if not patterns:
            return []
        manifests = (path for path in self.tree.under(self.folder) if path.endswith(f"/{MANIFEST}"))
        nested = (path for path in manifests if path != self.path(MANIFEST))
        folders = [posixpath.dirname(path) for path in nested if "node_modules/" not in path]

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
    def build_outputs(self) -> list[str]:
        """List the top folders and files of its entry points that the tree lacks, and that a build must make."""
        paths = [PurePosixPath(entry) for entry in self.entry_points]
        tops = {it.parts[0] for it in paths if len(it.parts) > 1 or re.fullmatch(r"\.[cm]?js", it.suffix)}

        def is_missing(top: str) -> bool:
            inside = map(posixpath.basename, self.tree.under(self.path(top)))
            return not self.has(top) and all(name == MANIFEST or name.startswith(".") for name in inside)

        return sorted(top for top in tops if re.fullmatch(r"\w[\w.-]*", top) and is_missing(top))

    def _member_globs(self) -> list[str]:
        declared = self.manifest.get("workspaces")
        if self.has("pnpm-workspace.yaml"):
            declared = parse_yaml(self.text("pnpm-workspace.yaml"))
        return list(_strings(declared.get("packages") if isinstance(declared, dict) else declared))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
