"""Install a project's dependencies: first the download, then, without credentials, the install scripts."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Settings
from autofix.contracts.errors import EnvironmentFault
from autofix.ecosystems.kit import file_reads
from autofix.ecosystems.node import matrix, peers, toolchain
from autofix.ecosystems.node.install_inputs import altered_files, own_packages
from autofix.ecosystems.node.install_scripts import run_install_scripts, without_managers_reads
from autofix.ecosystems.node.managers import BUN, NPM, PNPM, YARN_BERRY, Manager, npm_variables, pnpm_variables
from autofix.ecosystems.node.optional_deps import leave_out_unobtainable, log_folder
from autofix.ecosystems.node.packages import MANIFEST, NodePackage
from autofix.ecosystems.node.pins import replace_pins
from autofix.ecosystems.node.plan import NodePlan
from autofix.ecosystems.node.registry import share_registry_settings
from autofix.host import files
from autofix.host.parsing import read_object
from autofix.host.process import ProcessResult
from autofix.host.tools import network_variables, require_tool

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
    environment.variables |= _variables(workspace, manager)
    _use_the_users_node(checkout)
    altered = altered_files(checkout, workspace)
    share_registry_settings(checkout, workspace, credentials=not altered)
    env = _download_variables(checkout, manager, is_as_the_base=not altered)
    fetch = partial(checkout.run, env=env, credentials=not altered)
    node_of_the_cell = matrix.major_of(checkout.variant.cell)
    _provide_programs(checkout, package, plan, manager, fetch, node_of_the_cell)
    if as_of := checkout.variant.as_of:
        env |= _as_of_variables(manager, as_of)
    own = own_packages(workspace)
    replace_pins(checkout, own, settings.extra_requirements)
    named = {re.sub(r"(?<=.)@.*", "", requirement) for requirement in settings.extra_requirements}
    from_ci = [it for it in peers.added_by_ci(package) if not setup and it.rpartition("@")[0] not in named]
    added = [*from_ci, *settings.extra_requirements]
    tools = _tools_of_tests(package, plan)
    manifests = [top / "node_modules" / name / MANIFEST for name in tools]
    run_scripts = partial(run_install_scripts, checkout, own, (*package.with_siblings(), *plan.members), manager, env)

    def provide_node_for_tools() -> bool:
        return toolchain.provide_node(checkout, toolchain.installed_node_ranges(manifests), fetch)

    is_installed = False
    if not (setup or added) and _can_install_in_one_step(checkout, workspace, manager):
        share_registry_settings(checkout, workspace, credentials=False)
        toolchain.provide_node(checkout, toolchain.locked_node_ranges(workspace, tools), fetch)
        with suppress(EnvironmentFault):  # the two steps tell a failed download from a failed script, and may mend it
            run_scripts()
            is_installed = not provide_node_for_tools()
    if not is_installed:
        if dialect is PNPM and not setup and not workspace.tree.under(workspace.path("node_modules")):
            # Hard links are quick, and this node_modules is thrown away before any script runs.
            fetch = partial(fetch, env=env | pnpm_variables(package_import_method="auto"))
        with file_reads.watch(checkout) as used:  # a `file:` dependency may be copied or unpacked
            if setup:
                done = fetch(setup, credentials=not (altered or checkout.build_is_changed))
                checkout.require(done, "Correct `setup` in .autofix.yml.")
            elif workspace.dependencies or workspace.members:
                download = partial(_download, manager, partial(fetch, cwd=top))
                _download_what_tests_need(checkout, workspace, plan, download, altered)
                if provide_node_for_tools():
                    # The first download left out the optional packages that need the newer Node.js.
                    checkout.require(done := download(), _remedy(done, altered))
            if added:
                add = [dialect.program, *dialect.add, dialect.without_scripts, *added]
                checkout.require(fetch(add, cwd=top), "Check these packages, or choose their versions with --with.")
        environment.built_from += sorted(used if setup else without_managers_reads(used, own))
        if not setup:
            run_scripts()
    if node_of_the_cell:  # only now, since the user's package manager may not run on an old one
        toolchain.provide_older_node(checkout, node_of_the_cell, fetch)
    environment.is_movable |= not setup
    folders = list(dict.fromkeys((checkout.root, top)))
    environment.path[:0] = [str(folder / "node_modules/.bin") for folder in folders]
    _move_caches(checkout, [*folders, *(checkout.tree / member.folder for member in package.members)])


def _variables(top: NodePackage, manager: Manager) -> dict[str, str]:
    """Return the variables of every command in the environment."""
    if manager.dialect is PNPM:
        return _VARIABLES | pnpm_variables(verify_deps_before_run="false")
    has_linker = re.search(r"(?m)^nodeLinker: *\W?(node-modules|pnpm)", top.text(".yarnrc.yml"))
    if manager.dialect is YARN_BERRY and not has_linker:
        # As under Plug'n'Play, the project's code then finds only the packages that it declares.
        return _VARIABLES | {"YARN_NM_HOISTING_LIMITS": "dependencies"}
    return _VARIABLES | (npm_variables(top) if manager.dialect is NPM else {})


def _use_the_users_node(checkout: SandboxedCheckout) -> None:
    for name in ("node", "npm"):
        checkout.environment.use(require_tool(name, "Install Node.js, with npm."))
    done = checkout.require(checkout.run(["node", "--version"]), "Reinstall Node.js: `node --version` must work.")
    checkout.environment.versions["node"] = done.stdout.decode().strip()


def _provide_programs(
    checkout: SandboxedCheckout,
    package: NodePackage,
    plan: NodePlan,
    manager: Manager,
    fetch: toolchain.Fetch,
    least_node: int | None,
) -> None:
    toolchain.provide_node(checkout, [*toolchain.declared_node_ranges(package, plan), str(least_node or "")], fetch)
    toolchain.provide_manager(checkout, manager, fetch)
    if manager.dialect is not BUN and any(invocation.runner == "bun" for invocation in plan.invocations):
        toolchain.provide_manager(checkout, Manager(BUN, "", None), fetch)
    toolchain.provide_browser(checkout, package)


def _can_install_in_one_step(checkout: SandboxedCheckout, top: NodePackage, manager: Manager) -> bool:
    """Tell whether pnpm may download and run scripts at once. In two steps it has to lay out every package twice."""
    if manager.dialect is not PNPM or not manager.lock_file:
        return False
    copies_own_files = re.search(r"\bfile:\S", top.text(manager.lock_file))  # the download's reads must show which
    return not (checkout.grants.registry_env or checkout.grants.registry_files or copies_own_files)


def _download_what_tests_need(
    checkout: SandboxedCheckout,
    top: NodePackage,
    plan: NodePlan,
    download: Callable[[], ProcessResult],
    altered: Sequence[str],
) -> None:
    while not (done := download()).ok and (left_out := leave_out_unobtainable(checkout, top, plan, done.output)):
        checkout.environment.versions |= dict.fromkeys(left_out, "not installed")
    checkout.require(done, _remedy(done, altered))


def _tools_of_tests(package: NodePackage, plan: NodePlan) -> set[str]:
    """Name the dependencies that decide which Node.js the tests need. A linter that needs a newer one does not."""
    programs = {step.program for step in (*plan.builds, *plan.preparation, *(it.step for it in plan.invocations))}
    return programs | set(package.table("dependencies")) | {"vite", "jsdom", "happy-dom", "react-native"}


def _as_of_variables(manager: Manager, as_of: datetime) -> dict[str, str]:
    """Return the settings that hide later versions. Only npm takes a date; pnpm takes an age in minutes."""
    minutes = str(max(0, int((datetime.now(UTC) - as_of).total_seconds() // 60)))
    if manager.dialect is PNPM:
        return pnpm_variables(minimum_release_age=minutes)
    return {"npm_config_before": as_of.isoformat()}


def _remedy(done: ProcessResult, altered: Sequence[str]) -> str:
    matching = (text for sign, text in _REMEDIES if re.search(sign, done.output))
    remedy = next(matching, "Check that the command works in a fresh clone.")
    if altered and _GRANT in remedy:
        withheld = f"This change edits {', '.join(altered)}, so it gets no credentials."
        return remedy.replace(_GRANT, f"{withheld} If it needs them, commit that edit to the base first.")
    return remedy


def _download_variables(checkout: SandboxedCheckout, manager: Manager, *, is_as_the_base: bool) -> dict[str, str]:
    assert checkout.downloads
    proxies = {name.upper(): value for name, value in network_variables().items()}
    # A hard link would let a test change the store, which other copies are built from.
    store = pnpm_variables(store_dir=str(checkout.downloads / "pnpm"), package_import_method="clone-or-copy")
    # What an install script made or failed to make stays out of the store too.
    store |= pnpm_variables(side_effects_cache="false", strict_dep_builds="false", engine_strict="false")
    # autofix provides Node.js itself. pnpm would download it from a host that is no registry.
    store |= pnpm_variables(runtime="false")
    store |= pnpm_variables(unsafe_perm="true")  # or, under root, a script's temp folder is its package's own
    if is_as_the_base:  # or pnpm asks the registry about every locked package, even those of other platforms
        store |= pnpm_variables(trust_lockfile="true")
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
