"""Tell which of a project's files decide what is installed."""

import posixpath
import re

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.node import peers
from autofix.ecosystems.node.install_scripts import INSTALL_SCRIPTS
from autofix.ecosystems.node.managers import LOCK_FILES
from autofix.ecosystems.node.packages import DEPENDENCY_KEYS, MANIFEST, NodePackage
from autofix.host.parsing import parse_object, table

_SETTINGS_FILES = (
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    "pnpm-workspace.yaml",
    ".pnpmfile.cjs",
    ".pnpmfile.mjs",
    "bunfig.toml",
)
_PLUGIN_FOLDERS = (".yarn/plugins", ".yarn/releases")
_MANAGER_FILES = (*LOCK_FILES, *_SETTINGS_FILES)
_VERSION_FILES = (".nvmrc", ".node-version")
_MANAGER_FOLDERS = ("patches", ".yarn/patches", *_PLUGIN_FOLDERS, "node_modules")
_RESOLUTION_KEYS = ("overrides", "resolutions", "pnpm", "packageManager", "workspaces", "catalog", "catalogs")
_COMPILED_AT_INSTALL = re.compile(r".*\.(gypi?|c|cc|cpp|h|hpp|prisma)")


def environment_inputs(package: NodePackage) -> list[str]:
    top = package.workspace
    versions = [it.path(name) for it in dict.fromkeys((top, package)) for name in _VERSION_FILES if it.has(name)]
    compiled = [
        path
        for member in package.with_siblings()
        if member.has("binding.gyp") or "prisma" in member.dependencies
        for path in member.tree.under(member.folder)
        if _COMPILED_AT_INSTALL.fullmatch(path)
    ]
    manifests = [member.path(MANIFEST) for member in own_packages(top)]
    return [*manifests, *_manager_files(package), *compiled, *versions, *peers.workflows(package)]


def declared_dependencies(package: NodePackage) -> dict[str, object]:
    top = package.workspace
    declared: dict[str, object] = {path: _without_own_versions(top, path) for path in _manager_files(package)}
    for member in (top, *top.members):
        wanted = {key: member.manifest.get(key) for key in (*DEPENDENCY_KEYS, *_RESOLUTION_KEYS)}
        wanted |= {name: member.scripts.get(name) for name in INSTALL_SCRIPTS}
        declared[member.path(MANIFEST)] = {key: value for key, value in wanted.items() if value}
    return declared


def own_packages(top: NodePackage) -> list[NodePackage]:
    """List the workspace's top, its members, and the folders of the tree that any of them depends on."""
    found = [top, *top.members]
    for package in found:
        for wanted in (value for key in DEPENDENCY_KEYS for value in package.table(key).values()):
            if path := re.fullmatch(r"(?:file:|link:|portal:|(?=\.\.?/))(.+)", wanted):
                local = NodePackage(top.tree, package.path(path[1]))
                if local.has(MANIFEST) and local not in found:
                    found.append(local)
    return found


def altered_files(checkout: SandboxedCheckout, base: NodePackage) -> list[str]:
    """List the download settings that differ from the base's. An edit could redirect a token or run code with it."""
    top = checkout.tree / base.folder
    found = [
        *(top / name for name in _MANAGER_FILES),
        *(path for folder in _PLUGIN_FOLDERS for path in (top / folder).rglob("*")),
        *(top.rglob(MANIFEST) if base.members else [top / MANIFEST]),
    ]
    contents = {str(path.relative_to(checkout.tree)): path.read_bytes() if path.is_file() else b"" for path in found}
    return [
        path
        for path, content in sorted(contents.items())
        if path not in checkout.grants.files and _request(path, content) != _request(path, base.tree.read(path) or b"")
    ]


def _request(path: str, content: bytes) -> object:
    """Return the part of a file that affects the download."""
    name, text = posixpath.basename(path), content.decode("utf-8-sig", errors="replace")
    if name == MANIFEST:
        return {key: value for key, value in parse_object(text).items() if key in (*DEPENDENCY_KEYS, *_RESOLUTION_KEYS)}
    return _npm_lock(text) if LOCK_FILES.get(name) == "npm" else text.splitlines()


def _manager_files(package: NodePackage) -> list[str]:
    owners = dict.fromkeys((package.workspace, package))
    named = [owner.path(name) for owner in owners for name in _MANAGER_FILES if owner.has(name)]
    folders = [owner.path(name) for owner in owners for name in _MANAGER_FOLDERS]
    return named + [path for folder in folders for path in package.tree.under(folder)]


def _without_own_versions(top: NodePackage, path: str) -> object:
    is_npm_lock = LOCK_FILES.get(posixpath.basename(path)) == "npm"
    return _npm_lock(top.tree.text(path)) if is_npm_lock else top.tree.entries[path].oid


def _npm_lock(text: str) -> object:
    """Parse npm's lock file without the versions of the project's own packages, which every release changes."""
    lock = parse_object(text)
    lock.pop("version", None)
    for folder, entry in table(lock, "packages").items():
        if "node_modules/" not in folder and isinstance(entry, dict):
            entry.pop("version", None)
    return lock
