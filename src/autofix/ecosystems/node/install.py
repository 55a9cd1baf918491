"""Install a project's dependencies: first the download, then, without credentials, the install scripts."""

import posixpath
import re
import shutil
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Settings
from autofix.contracts.runs import CheckReport
from autofix.ecosystems.kit import file_reads
from autofix.ecosystems.node import toolchain
from autofix.ecosystems.node.managers import BUN, LOCK_FILES, NPM, PNPM, Manager
from autofix.ecosystems.node.optional_deps import leave_out_unobtainable, log_folder
from autofix.ecosystems.node.packages import DEPENDENCY_KEYS, MANIFEST, NodePackage
from autofix.ecosystems.node.pins import replace_pins
from autofix.ecosystems.node.plan import NodePlan, build_steps, is_check
from autofix.ecosystems.node.registry import share_registry_settings
from autofix.ecosystems.node.scripts import script_steps
from autofix.host import files
from autofix.host.parsing import parse_object, read_object, table
from autofix.host.process import ProcessResult
from autofix.host.tools import network_variables, require_tool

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
_INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepare")
_GIT_HOOK_INSTALLERS = ("husky", "is-ci", "lefthook", "simple-git-hooks", "git")
_COMPILED_AT_INSTALL = re.compile(r".*\.(gypi?|c|cc|cpp|h|hpp|prisma)")
_FAILED_SCRIPTS = "failed-install-scripts"
_DOES_NOT_FIT = r"lock ?file(?! is up to date,)|package-lock|ERESOLVE"
_GRANT = "A private registry's credentials need a grant: see `autofix config`."
_REMEDIES = (
    (r"EJSONPARSE|JSON_PARSE|in JSON at", "Correct the syntax of package.json."),
    (r"\b(E|ERR_PNPM_FETCH_)40[13]\b|Unauthorized|Forbidden|[aA]uthentication", _GRANT),
    (r"\b(E|ERR_PNPM_FETCH_)404\b|Not [fF]ound|Couldn't find package", f"Check the package's name. {_GRANT}"),
    (r"ETARGET|NO_MATCHING_VERSION|find any versions|No candidates", "Ask for a version that the registry has."),
    (r"error code EBADENGINE|UNSUPPORTED_ENGINE", "Put a Node.js that the project supports first on your PATH."),
    (r"ls-remote|git clone", "A dependency lies in a git repository. Set-up needs to reach it, and has no SSH key."),
    (r"ENOTFOUND|EAI_AGAIN|ECONN|ETIMEDOUT|CERT", "Check the network, the proxy and the registry's address."),
)
_VARIABLES = {
    "CI": "true",
    "NO_COLOR": "1",
    "HUSKY": "0",
    "SKIP_INSTALL_SIMPLE_GIT_HOOKS": "1",
    # These browsers would go to a home folder that no test run sees.
    "CYPRESS_INSTALL_BINARY": "0",
    "PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD": "1",
    "PUPPETEER_SKIP_DOWNLOAD": "1",
    "PUPPETEER_SKIP_CHROMIUM_DOWNLOAD": "1",
    "npm_config_update_notifier": "false",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "YARN_ENABLE_TELEMETRY": "0",
    "YARN_NODE_LINKER": "node-modules",  # Plug'n'Play would need its own loader in every command
}


def install(
    checkout: SandboxedCheckout,
    package: NodePackage,
    plan: NodePlan,
    manager: Manager,
    settings: Settings,
    setup: Sequence[str] | None,
) -> None:
    workspace, environment, dialect = package.workspace, checkout.environment, manager.dialect
    top = checkout.tree / workspace.folder
    environment.variables |= _VARIABLES | (_pnpm_variables(verify_deps_before_run="false") if dialect is PNPM else {})
    for name in ("node", "npm"):
        environment.use(require_tool(name, "Install Node.js, with npm."))
    done = checkout.require(checkout.run(["node", "--version"]), "Reinstall Node.js: `node --version` must work.")
    environment.versions["node"] = done.stdout.decode().strip()
    altered = _altered_files(checkout, workspace)
    share_registry_settings(checkout, workspace, credentials=not altered)
    env = _download_variables(checkout, manager)
    fetch = partial(checkout.run, env=env, credentials=not altered)
    toolchain.provide_node(checkout, toolchain.declared_node_ranges(package, plan), fetch)
    toolchain.provide_manager(checkout, manager, fetch)
    if dialect is not BUN and any(invocation.runner == "bun" for invocation in plan.invocations):
        toolchain.provide_manager(checkout, Manager(BUN, "", None), fetch)
    if as_of := checkout.variant.as_of:
        env |= _as_of_variables(manager, as_of)
    own = _own_packages(workspace)
    replace_pins(checkout, own, settings.extra_requirements)
    if dialect is PNPM and not setup and not workspace.tree.under(workspace.path("node_modules")):
        # Hard links are quick, and this node_modules is thrown away before any script runs.
        fetch = partial(fetch, env=env | _pnpm_variables(package_import_method="auto"))
    with file_reads.watch(checkout) as used:  # a `file:` dependency may be copied or unpacked
        if setup:
            done = fetch(setup, credentials=not (altered or checkout.build_is_changed))
            checkout.require(done, "Correct `setup` in .autofix.yml.")
        elif workspace.dependencies or workspace.members:
            done = _download(manager, partial(fetch, cwd=top))
            while not done.ok and (left_out := leave_out_unobtainable(checkout, workspace, plan, done.output)):
                environment.versions |= dict.fromkeys(left_out, "not installed")
                done = _download(manager, partial(fetch, cwd=top))
            checkout.require(done, _remedy(done, altered))
            tools = [top / "node_modules" / name / MANIFEST for name in _tools_of_tests(package, plan)]
            if toolchain.provide_node(checkout, toolchain.installed_node_ranges(tools), fetch):
                # The first download left out the optional packages that need the newer Node.js.
                checkout.require(done := _download(manager, partial(fetch, cwd=top)), _remedy(done, altered))
        if settings.extra_requirements:
            add = [dialect.program, *dialect.add, dialect.without_scripts, *settings.extra_requirements]
            checkout.require(fetch(add, cwd=top), "Check the packages named by --with.")
    environment.built_from += sorted(used if setup else _without_managers_reads(used, own))
    if not setup:
        _run_install_scripts(checkout, own, manager, env)
        environment.is_movable = True
    folders = list(dict.fromkeys((checkout.root, top)))
    environment.path[:0] = [str(folder / "node_modules/.bin") for folder in folders]
    _move_caches(checkout, [*folders, *(checkout.tree / member.folder for member in package.members)])


def _run_install_scripts(
    checkout: SandboxedCheckout, own: Sequence[NodePackage], manager: Manager, env: dict[str, str]
) -> None:
    """Run them as a fresh install does, and note what they read. The first of `own` is the workspace's top."""
    workspace, dialect = own[0], manager.dialect
    top = checkout.tree / workspace.folder
    scripts = table(read_object(top / MANIFEST), "scripts")
    if not (top / "node_modules").is_dir() and set(scripts).isdisjoint(_INSTALL_SCRIPTS):
        return
    must_prepare = scripts != workspace.scripts or _generates(workspace, ["prepare"])
    if dialect is PNPM:
        # `pnpm rebuild` writes other launchers than an install does, so install again from the filled store.
        for package in (it for it in (workspace, *workspace.members) if not it.tree.under(it.path("node_modules"))):
            checkout.write(package.path("node_modules"), content=None)
    failed = checkout.env_dir / _FAILED_SCRIPTS
    shell = Path(shutil.copy(Path(__file__).with_name("script-shell.sh"), checkout.temp))
    shell.chmod(0o755)
    env = env | _pnpm_variables(script_shell=str(shell))
    env |= {"AUTOFIX_TREE": str(checkout.tree), "AUTOFIX_FAILED_SCRIPTS": str(failed)}
    with file_reads.watch(checkout) as used:
        remedy = "An install script failed. Install the tools that it needs, or name another `setup` in .autofix.yml."
        checkout.require(checkout.run(dialect.scripts, cwd=top, env=env), remedy)
        if dialect.scripts == NPM.scripts and "prepare" in scripts and must_prepare:
            # `npm rebuild` leaves this one out. If it fails, so do the tests that need what it makes.
            checkout.run(["npm", "run", "prepare"], cwd=top, env=env)
    checkout.environment.is_incomplete |= failed.exists()
    if any(_generates(package, _INSTALL_SCRIPTS) for package in own):
        checkout.environment.built_from += sorted(used)
    elif builders := [package for package in own if build_steps(package) and package.scripts.keys() & _INSTALL_SCRIPTS]:
        checkout.environment.built_from += sorted(used) if _has_other_output(checkout, builders) else []
    else:
        checkout.environment.built_from += sorted(_without_managers_reads(used, own))  # by the dependencies' scripts


def failed_scripts(checkout: SandboxedCheckout) -> list[CheckReport]:
    """Name the packages whose install scripts failed without ending set-up."""
    note = checkout.env_dir / _FAILED_SCRIPTS
    names = sorted(set(note.read_text(errors="replace").split())) if note.is_file() else []
    return [CheckReport(name=f"install script of {name}", left_out="it failed during set-up") for name in names]


def _tools_of_tests(package: NodePackage, plan: NodePlan) -> set[str]:
    """Name the dependencies that decide which Node.js the tests need. A linter that needs a newer one does not."""
    programs = {step.program for step in (*plan.builds, *plan.preparation, *(it.step for it in plan.invocations))}
    return programs | set(package.table("dependencies")) | {"vite", "jsdom", "happy-dom", "react-native"}


def _as_of_variables(manager: Manager, as_of: datetime) -> dict[str, str]:
    """Return the settings that hide later versions. Only npm takes a date; pnpm takes an age in minutes."""
    minutes = str(max(0, int((datetime.now(UTC) - as_of).total_seconds() // 60)))
    if manager.dialect is PNPM:
        return _pnpm_variables(minimum_release_age=minutes)
    return {"npm_config_before": as_of.isoformat()}


def _has_other_output(checkout: SandboxedCheckout, builders: Sequence[NodePackage]) -> bool:
    """Tell whether their builds left a file outside the output folders, which each run builds anew."""
    known = set(checkout.checked_out)
    skipped = {checkout.tree / package.path(name) for package in builders for name in package.output_folders}
    found = files.under(checkout.tree, lambda it: it.name in ("node_modules", ".git", ".yarn") or it in skipped)
    made = (file for file in found if file.name not in LOCK_FILES and not file.name.endswith(".tsbuildinfo"))
    return any(str(file.relative_to(checkout.tree)) not in known for file in made)


def _generates(package: NodePackage, scripts: Sequence[str]) -> bool:
    """Tell whether these scripts do more than check the code, install git hooks, or build what each run builds anew."""
    is_tested = package == package.workspace or package in package.workspace.members
    rebuilt = {step.argv for step in build_steps(package)} if is_tested else set()
    return any(
        step.argv not in rebuilt and step.program not in _GIT_HOOK_INSTALLERS and not is_check(step)
        for name in scripts
        for step in script_steps(package, name)
    )


def _without_managers_reads(used: set[str], own: Sequence[NodePackage]) -> set[str]:
    """Drop the package manager's own reads: it lists folders to find packages, and opens programs to link them."""
    programs = {package.path(path) for package in own for path in package.table("bin").values()}
    programs |= {package.path(str(package.manifest.get("bin"))) for package in own}
    return {path for path in used - programs if not path.endswith("/")}


def _own_packages(top: NodePackage) -> list[NodePackage]:
    """List the workspace's top, its members, and the folders of the tree that any of them depends on."""
    found = [top, *top.members]
    for package in found:
        for wanted in (value for key in DEPENDENCY_KEYS for value in package.table(key).values()):
            if path := re.fullmatch(r"(?:file:|link:|portal:|(?=\.\.?/))(.+)", wanted):
                local = NodePackage(top.tree, package.path(path[1]))
                if local.has(MANIFEST) and local not in found:
                    found.append(local)
    return found


def _altered_files(checkout: SandboxedCheckout, base: NodePackage) -> list[str]:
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


def _remedy(done: ProcessResult, altered: Sequence[str]) -> str:
    matching = (text for sign, text in _REMEDIES if re.search(sign, done.output))
    remedy = next(matching, "Check that the command works in a fresh clone.")
    if altered and _GRANT in remedy:
        withheld = f"This change edits {', '.join(altered)}, so it gets no credentials."
        return remedy.replace(_GRANT, f"{withheld} If it needs them, commit that edit to the base first.")
    return remedy


def _pnpm_variables(**settings: str) -> dict[str, str]:
    """Return pnpm settings as variables with both prefixes, since pnpm reads only its own from version 11."""
    return {f"{prefix}_config_{name}": value for name, value in settings.items() for prefix in ("npm", "pnpm")}


def _download_variables(checkout: SandboxedCheckout, manager: Manager) -> dict[str, str]:
    assert checkout.downloads
    proxies = {name.upper(): value for name, value in network_variables().items()}
    # A hard link would let a test change the store, which other copies are built from.
    store = _pnpm_variables(store_dir=str(checkout.downloads / "pnpm"), package_import_method="clone-or-copy")
    # What an install script made or failed to make stays out of the store too.
    store |= _pnpm_variables(side_effects_cache="false", strict_dep_builds="false")
    return {
        "npm_config_cache": str(checkout.downloads / "npm"),
        "npm_config_logs_dir": str(log_folder(checkout)),
        # By default npm waits 70 seconds on each address that it cannot reach, one after another.
        "npm_config_fetch_retry_mintimeout": "500",
        "npm_config_fetch_retry_maxtimeout": "2000",
        "npm_config_engine_strict": "false",
        "BUN_INSTALL_CACHE_DIR": str(checkout.downloads / "bun"),
        "XDG_CACHE_HOME": str(checkout.downloads / "cache"),
        "YARN_GLOBAL_FOLDER": str(checkout.downloads / "yarn"),
        **(store if manager.dialect is PNPM else {}),
        **{f"YARN_{name}": proxies[name] for name in ("HTTP_PROXY", "HTTPS_PROXY") if name in proxies},
    }


def _download(manager: Manager, fetch: Callable[[Sequence[str]], ProcessResult]) -> ProcessResult:
    dialect = manager.dialect
    for words in (*([dialect.locked] if manager.lock_file else []), *dialect.unlocked):
        done = fetch([dialect.program, *words, dialect.without_scripts])
        if done.ok or not re.search(_DOES_NOT_FIT, done.output, re.I):
            break
    return done


def _move_caches(checkout: SandboxedCheckout, folders: Sequence[Path]) -> None:
    """Move tools' caches out of node_modules, in which a run must change nothing."""
    for number, folder in enumerate(folders):
        for name in (".cache", ".vite", ".vite-temp"):
            link, cache = folder / "node_modules" / name, checkout.build_dir / f"{number}{name}"
            if link.parent.is_dir() and checkout.holds(link):
                files.remove(link)
                cache.mkdir(exist_ok=True)
                link.symlink_to(cache)


def installed_version(checkout: SandboxedCheckout, package: NodePackage, name: str) -> str | None:
    for folder in (package.folder, package.workspace.folder):
        manifest = checkout.tree / folder / "node_modules" / name / MANIFEST
        if manifest.is_file():
            return str(read_object(manifest).get("version", ""))
    return None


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
    return [*(member.path(MANIFEST) for member in _own_packages(top)), *_manager_files(package), *compiled, *versions]


def declared_dependencies(package: NodePackage) -> dict[str, object]:
    top = package.workspace
    declared: dict[str, object] = {path: _without_own_versions(top, path) for path in _manager_files(package)}
    for member in (top, *top.members):
        wanted = {key: member.manifest.get(key) for key in (*DEPENDENCY_KEYS, *_RESOLUTION_KEYS)}
        wanted |= {name: member.scripts.get(name) for name in _INSTALL_SCRIPTS}
        declared[member.path(MANIFEST)] = {key: value for key, value in wanted.items() if value}
    return declared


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
