"""Install a project's dependencies: first the download, then, without credentials, the install scripts."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from autofix.config.settings import Settings
from autofix.ecosystems.node.managers import LOCK_FILES, NPM, Manager
from autofix.ecosystems.node.packages import DEPENDENCY_KEYS, MANIFEST, Package, parse_object
from autofix.ecosystems.node.registry import share_registry_settings
from autofix.ecosystems.site import Site
from autofix.host import files
from autofix.host.tools import find_tool, network_variables, require_tool

_MANAGER_FILES = (*LOCK_FILES, ".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", ".pnpmfile.cjs")
_MANAGER_FOLDERS = ("patches", ".yarn/patches", ".yarn/plugins", ".yarn/releases", "node_modules")
_RESOLUTION_KEYS = ("overrides", "resolutions", "pnpm", "packageManager", "workspaces")
_INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepare")
_COMPILED_AT_INSTALL = re.compile(r".*\.(gypi?|c|cc|cpp|h|hpp|prisma)")
_REMEDY = "Check that it works in a fresh clone. A private registry's credentials need a grant: see `autofix config`."
_VARIABLES = {
    "CI": "true",
    "NO_COLOR": "1",
    "HUSKY": "0",
    "npm_config_update_notifier": "false",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_verify_deps_before_run": "false",
    "YARN_ENABLE_TELEMETRY": "0",
    "YARN_NODE_LINKER": "node-modules",  # Plug'n'Play would need its own loader in every command
}


def install(site: Site, package: Package, manager: Manager, settings: Settings, setup: Sequence[str] | None) -> None:
    top = site.tree / package.workspace.folder
    environment = site.environment
    environment.variables |= _VARIABLES
    for name in ("node", "npm"):
        environment.use(require_tool(name, "Install Node.js, with npm."))
    environment.versions["node"] = (
        site.require(site.run(["node", "--version"]), "Repair Node.js.").stdout.decode().strip()
    )
    share_registry_settings(site, package.workspace)
    env = _download_variables(site)
    _provide(site, manager, env)
    if setup:
        site.require(site.run(setup, env=env, credentials=True), "Correct `setup` in .autofix.yml.")
    elif (
        any(member.dependencies for member in (package.workspace, *package.workspace.members))
        or package.workspace.members
    ):
        _download(site, top, manager, env)
    dialect = manager.dialect
    if settings.extra_requirements:
        add = [dialect.program, *dialect.add, dialect.without_scripts, *settings.extra_requirements]
        site.require(site.run(add, cwd=top, env=env, credentials=True), "Check the packages named by --with.")
    if not setup and (top / "node_modules").is_dir():
        site.require(site.run(dialect.scripts, cwd=top, env=env), _REMEDY)
    folders = list(dict.fromkeys((site.root, top)))
    environment.path[:0] = [str(folder / "node_modules/.bin") for folder in folders]
    _move_caches(site, folders)


def _download_variables(site: Site) -> dict[str, str]:
    assert site.downloads
    proxies = {name.upper(): value for name, value in network_variables().items()}
    return {
        "npm_config_cache": str(site.downloads / "npm"),
        "npm_config_store_dir": str(site.downloads / "pnpm"),
        # A hard link would let a test change the store, which other copies are built from.
        "npm_config_package_import_method": "clone-or-copy",
        "XDG_CACHE_HOME": str(site.downloads / "cache"),
        "YARN_GLOBAL_FOLDER": str(site.downloads / "yarn"),
        **{f"YARN_{name}": proxies[name] for name in ("HTTP_PROXY", "HTTPS_PROXY") if name in proxies},
    }


def _provide(site: Site, manager: Manager, env: dict[str, str]) -> None:
    """The user's own manager if it is the right version and works in the sandbox; else one for this copy."""
    dialect, environment = manager.dialect, site.environment
    if dialect is NPM:
        return

    def version() -> str:
        return site.run([dialect.program, "--version"], cwd=site.temp, env=env).stdout.decode().strip()

    # Corepack's stand-ins would download the manager again in every run, and runs have no network.
    if (tool := find_tool(dialect.program)) and "corepack" not in tool.path.resolve().parts:
        environment.use(tool)
        if manager.accepts(found := version()):
            environment.versions[dialect.program] = found
            return
    prefix = site.env_dir / "manager"
    fetch = ["npm", "install", "--prefix", str(prefix), "--ignore-scripts", f"{dialect.package}@{manager.version}"]
    site.require(site.run(fetch, cwd=site.temp, env=env, credentials=True), f"Install {dialect.program} yourself.")
    environment.path.insert(0, str(prefix / "node_modules/.bin"))
    environment.versions[dialect.program] = version()


def _download(site: Site, top: Path, manager: Manager, env: dict[str, str]) -> None:
    dialect = manager.dialect
    for words in (*([dialect.locked] if manager.lock_file else []), *dialect.unlocked):
        done = site.run([dialect.program, *words, dialect.without_scripts], cwd=top, env=env, credentials=True)
        if done.ok or not re.search(r"lock ?file|package-lock|ERESOLVE", done.output, re.I):
            break
    site.require(done, _REMEDY)


def _move_caches(site: Site, folders: Sequence[Path]) -> None:
    """Tools keep their caches inside node_modules, where a run must change nothing."""
    for number, folder in enumerate(folders):
        for name in (".cache", ".vite", ".vite-temp"):
            link, cache = folder / "node_modules" / name, site.build_dir / f"{number}{name}"
            if link.parent.is_dir() and link.parent.resolve().is_relative_to(site.tree):
                files.remove(link)
                cache.mkdir(exist_ok=True)
                link.symlink_to(cache)


def installed_version(site: Site, package: Package, name: str) -> str | None:
    for folder in (package.folder, package.workspace.folder):
        manifest = site.tree / folder / "node_modules" / name / MANIFEST
        if manifest.is_file():
            return str(parse_object(manifest.read_text(errors="replace")).get("version", ""))
    return None


def environment_inputs(package: Package) -> list[str]:
    top = package.workspace
    compiled = [
        path
        for member in package.with_siblings()
        if member.has("binding.gyp") or "prisma" in member.dependencies
        for path in member.tree.under(member.folder)
        if _COMPILED_AT_INSTALL.fullmatch(path)
    ]
    return [*(member.path(MANIFEST) for member in (top, *top.members)), *_manager_files(package), *compiled]


def declared_dependencies(package: Package) -> dict[str, object]:
    top = package.workspace
    declared: dict[str, object] = {path: _without_own_versions(top, path) for path in _manager_files(package)}
    for member in (top, *top.members):
        wanted = {key: member.manifest.get(key) for key in (*DEPENDENCY_KEYS, *_RESOLUTION_KEYS)}
        wanted |= {name: member.scripts.get(name) for name in _INSTALL_SCRIPTS}
        declared[member.path(MANIFEST)] = {key: value for key, value in wanted.items() if value}
    return declared


def _manager_files(package: Package) -> list[str]:
    owners = dict.fromkeys((package.workspace, package))
    named = [owner.path(name) for owner in owners for name in _MANAGER_FILES if owner.has(name)]
    return named + [
        path for owner in owners for name in _MANAGER_FOLDERS for path in owner.tree.under(owner.path(name))
    ]


def _without_own_versions(top: Package, path: str) -> object:
    """npm's lock file repeats the versions of the project's own packages, so a release changes it too."""
    if LOCK_FILES.get(posixpath.basename(path)) != "npm":
        return top.tree.entries[path].oid
    lock = parse_object(top.tree.text(path))
    lock.pop("version", None)
    packages = lock.get("packages")
    for folder, entry in packages.items() if isinstance(packages, dict) else ():
        if "node_modules/" not in folder and isinstance(entry, dict):
            entry.pop("version", None)
    return lock
