"""Support JavaScript and TypeScript projects that use npm, pnpm or Yarn."""

import posixpath
import re
from typing import TYPE_CHECKING, TypeGuard

from autofix.ecosystems.base import Ecosystem, LocalPackage, Project
from autofix.ecosystems.node.packages import DEPENDENCY_KEYS, MANIFEST, NodePackage
from autofix.host.tree import Tree

if TYPE_CHECKING:
    from autofix.ecosystems.node.project import NodeProject


def is_node(project: Project) -> TypeGuard["NodeProject"]:
    """Tell whether a single project is a `NodeProject`, without loading that class."""
    return project.name in ("node", "react-native")


def _read_package(tree: Tree, manifest: str) -> LocalPackage:
    package = NodePackage(tree, posixpath.dirname(manifest) or ".")
    top = package.workspace
    versions = [version for key in DEPENDENCY_KEYS for version in package.table(key).values()]
    aliases = {found[1] for it in versions if (found := re.match(r"workspace:(@?[^@]+)@", it))}
    paths = [
        found[1] for it in versions if (found := re.fullmatch(r"(?:(?:file|link|portal|workspace):|(?=\.))(.+)", it))
    ]
    # A test runner at the top of a workspace may run any member's code.
    names = package.dependencies | aliases | {member.name for member in package.members}
    has_script = not re.match(r"$|echo |exit |true$", package.scripts.get("test", "")) and not package.members
    workspace = top.folder if top.members else None
    return LocalPackage("node", manifest, package.name, names, paths, workspace, has_script)


ECOSYSTEM = Ecosystem(
    "autofix.ecosystems.node.project:NodeProject.detect",
    manifests=re.escape(MANIFEST),
    source_suffixes=(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"),
    package_readers={MANIFEST: _read_package},
    login_files=(".npmrc", ".yarnrc.yml"),
)
