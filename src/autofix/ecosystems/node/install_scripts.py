"""Run a project's install scripts, and note which of its files they read."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.contracts.runs import CheckReport
from autofix.ecosystems.kit import file_reads
from autofix.ecosystems.node.managers import LOCK_FILES, NPM, PNPM, YARN_BERRY, Manager, npm_variables, pnpm_variables
from autofix.ecosystems.node.packages import MANIFEST, NodePackage
from autofix.ecosystems.node.plan import build_steps, is_check
from autofix.ecosystems.node.scripts import script_steps
from autofix.host import files
from autofix.host.parsing import read_object, table
from autofix.host.process import ProcessResult
from autofix.host.text import plain

INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepare")
# These install git hooks, check the manifests or patch dependencies, and make nothing out of the project's code.
_GENERATE_NOTHING = (
    "husky", "is-ci", "lefthook", "simple-git-hooks", "git", "only-allow", "patch-package", "manypkg", "sherif",
)  # fmt: skip
_BERRY_FAILURE = re.compile(r"YN0009: [│ ]{0,4}(@?[\w./-]{1,200})@(\w{1,20}):(\S{0,300}) couldn't be built")
_FAILED_SCRIPTS = "failed-install-scripts"


def run_install_scripts(
    checkout: SandboxedCheckout,
    own: Sequence[NodePackage],
    tested: Sequence[NodePackage],
    manager: Manager,
    env: dict[str, str],
) -> None:
    """Run them as a fresh install does, and note what they read. The first of `own` is the workspace's top."""
    workspace, dialect = own[0], manager.dialect
    top = checkout.tree / workspace.folder
    scripts = table(read_object(top / MANIFEST), "scripts")
    has_packages = (top / "node_modules").is_dir() or (dialect is PNPM and manager.lock_file)
    if not has_packages and set(scripts).isdisjoint(INSTALL_SCRIPTS):
        return
    must_prepare = scripts != workspace.scripts or _generates(workspace, ["prepare"])
    if dialect is PNPM:
        # `pnpm rebuild` writes other launchers than an install does, so install again from the filled store.
        for package in (it for it in (workspace, *workspace.members) if not it.tree.under(it.path("node_modules"))):
            checkout.write(package.path("node_modules"), content=None)
    failed = checkout.env_dir / _FAILED_SCRIPTS
    files.remove(failed)
    shell = Path(shutil.copy(Path(__file__).with_name("script-shell.sh"), checkout.temp))
    shell.chmod(0o755)
    env = env | pnpm_variables(script_shell=str(shell))
    if dialect.scripts == NPM.scripts:
        env |= npm_variables(workspace)
    env |= {"AUTOFIX_TREE": str(checkout.tree), "AUTOFIX_FAILED_SCRIPTS": str(failed)}
    untested = [member.folder for member in workspace.members if member not in tested]
    env["AUTOFIX_UNTESTED"] = ":".join(str(checkout.tree / folder) for folder in untested)
    with file_reads.watch(checkout) as used:
        remedy = "An install script failed. Install the tools that it needs, or name another `setup` in .autofix.yml."
        done = checkout.run(dialect.scripts, cwd=top, env=env)
        if dialect is YARN_BERRY and (names := _failed_but_not_needed(done, workspace, untested)):
            files.write_atomically(failed, "\n".join(names))
        else:
            checkout.require(done, remedy)
        if dialect.scripts == NPM.scripts and "prepare" in scripts and must_prepare:
            # `npm rebuild` leaves this one out. If it fails, so do the tests that need what it makes.
            checkout.run(["npm", "run", "prepare"], cwd=top, env=env)
    checkout.environment.is_incomplete |= failed.exists()
    if any(_generates(package, INSTALL_SCRIPTS) for package in own):
        checkout.environment.built_from += sorted(used)
    elif builders := [package for package in own if build_steps(package) and package.scripts.keys() & INSTALL_SCRIPTS]:
        checkout.environment.built_from += sorted(used) if _has_other_output(checkout, builders) else []
    else:
        checkout.environment.built_from += sorted(without_managers_reads(used, own))  # by the dependencies' scripts


def _failed_but_not_needed(done: ProcessResult, top: NodePackage, untested: Sequence[str]) -> list[str]:
    """Name the packages whose scripts failed under Yarn 2+, which has its own shell, unless one is under test."""
    failures = [] if done.timed_out else _BERRY_FAILURE.findall(plain(done.output))
    is_needed = any(kind == "workspace" and top.path(place) not in untested for _, kind, place in failures)
    return [] if is_needed else [name for name, _, _ in failures]


def failed_scripts(checkout: SandboxedCheckout) -> list[CheckReport]:
    """Name the packages whose install scripts failed without ending set-up."""
    note = checkout.env_dir / _FAILED_SCRIPTS
    names = sorted(set(note.read_text(errors="replace").split())) if note.is_file() else []
    return [CheckReport(name=f"install script of {name}", left_out="it failed during set-up") for name in names]


def _has_other_output(checkout: SandboxedCheckout, builders: Sequence[NodePackage]) -> bool:
    """Tell whether their builds left a file outside the output folders, which each run builds anew."""
    known = set(checkout.checked_out)
    skipped = {checkout.tree / package.path(name) for package in builders for name in package.build_outputs}
    found = files.under(checkout.tree, lambda it: it.name in ("node_modules", ".git", ".yarn") or it in skipped)
    made = (file for file in found if file.name not in LOCK_FILES and not file.name.endswith(".tsbuildinfo"))
    return any(str(file.relative_to(checkout.tree)) not in known for file in made)


def _generates(package: NodePackage, scripts: Sequence[str]) -> bool:
    """Tell whether these scripts do more than check the code, install git hooks, or build what each run builds anew."""
    is_tested = package == package.workspace or package in package.workspace.members
    rebuilt = {step.argv for step in build_steps(package)} if is_tested else set()
    return any(
        step.argv not in rebuilt and step.program not in _GENERATE_NOTHING and not is_check(step)
        for name in scripts
        for step in script_steps(package, name)
    )


def without_managers_reads(used: set[str], own: Sequence[NodePackage]) -> set[str]:
    """Drop the package manager's own reads: it lists folders to find packages, and opens programs to link them."""
    programs = {package.path(path) for package in own for path in package.table("bin").values()}
    programs |= {package.path(str(package.manifest.get("bin"))) for package in own}
    return {path for path in used - programs if not path.endswith("/")}
