"""Find the linters, type checkers, builds and formatters that a package declares."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from autofix.config.settings import Commands
from autofix.contracts.runs import CheckReport
from autofix.ecosystems.node.packages import MANIFEST, NodePackage
from autofix.ecosystems.node.plan import TYPE_CHECK_SCRIPTS, NodePlan
from autofix.ecosystems.node.recognition import recognise
from autofix.ecosystems.node.roles import SCRIPT
from autofix.ecosystems.node.runners import TYPE_CHECKERS
from autofix.ecosystems.node.scripts import NodeStep, command_steps, distinct, script_steps
from autofix.ecosystems.node.toolchain import browsers_for

_SCRIPTS = {"lint": ("lint", "test:lint"), "typecheck": TYPE_CHECK_SCRIPTS, "build": ("build",)}
# For each tool: its package, a pattern for its settings files, and its key in package.json.
_SETTINGS = {
    "eslint": ("eslint", r"eslint\.config\..*|\.eslintrc.*", "eslintConfig"),
    "biome": ("@biomejs/biome", r"biome\.jsonc?", "biome"),
    "prettier": ("prettier", r"\.prettierrc.*|prettier\.config\..*", "prettier"),
}
_CHECKS_NOTHING = {"echo", "printf", "exit", "true", "husky"}
_NAMED_LIKE_A_CHECK = re.compile(
    r"(?!.*(fix|watch|write|staged))((test:)?(lint|eslint|type-?check|check)([:-].+)?|test:types|.+[:-](check|lint))"
)
# Quoted text needs no shell, and nor does what would only hide that a linter failed.
_NEEDS_NO_SHELL = re.compile(r"""'[^']*'|"[^"$`]*"|\d?>&\d|\|\||\| *(tee|cat|head|tail|snazzy)\b""")
_SHELL_SYNTAX = re.compile(r"[$`|<>(]|(^|[;&] *)(if|for|while|case|\[|!) ")


def declared_checks(
    package: NodePackage, plan: NodePlan, commands: Commands, changed: Sequence[Path]
) -> tuple[NodeStep, ...]:
    """Return the steps of the project's checks, without those that the test run covers."""
    steps = _own_checks(package, plan.checks, commands, changed)
    for member in plan.members:
        steps += _own_checks(member, (), Commands(), ())
    tests = {(it.step.folder, it.step.argv) for it in plan.invocations if it.runner not in TYPE_CHECKERS}
    whole = (_with_shell(package, step) for step in steps if (step.folder, step.argv) not in tests)
    return distinct(step for step in whole if step.program not in _CHECKS_NOTHING)


def left_out(
    package: NodePackage, plan: NodePlan, commands: Commands, steps: Sequence[NodeStep], changed: Sequence[str]
) -> list[CheckReport]:
    """Name the scripts that look like checks, and the steps of the test script, that nothing runs."""
    ran = (*steps, *plan.preparation, *(step for it in plan.invocations for step in (*it.after, it.step)))
    covered = {(step.folder, step.argv) for step in ran}
    covered |= {(step.folder, ("tsc",)) for step in ran if step.argv == ("tsc", "--noEmit")}
    after_tests = "autofix runs only the tests and the linters in a test script"
    reports = [
        CheckReport(name=check_name(package, str(step), step.folder), left_out=after_tests)
        for step in plan.left_out
        if (step.folder, step.argv) not in covered and step.program not in _CHECKS_NOTHING
    ]
    if browsers_for(package):
        reason = "autofix can start only an installed Chromium, through Playwright"
        reports.append(CheckReport(name="any browser project that Vitest skipped", left_out=reason))
    if commands.lint:  # the user has said what the checks are
        return reports
    touched = [it for it in package.members if any(path.startswith(f"{it.folder}/") for path in changed)]
    reason = "autofix runs only a package's main scripts. Call others from `lint`, or name them in .autofix.yml"
    for owner in dict.fromkeys([package, package.workspace, *touched]):
        for name in filter(_NAMED_LIKE_A_CHECK.fullmatch, owner.scripts):
            own = [_with_shell(owner, step) for step in script_steps(owner, name)]
            if any((it.folder, it.argv) not in covered and it.program not in _CHECKS_NOTHING for it in own):
                reports.append(CheckReport(name=check_name(package, f"script {name}", owner.folder), left_out=reason))
    return reports


def _with_shell(package: NodePackage, step: NodeStep) -> NodeStep:
    """Return the step's whole script as one shell command, if splitting would lose a pipe, a variable or such."""
    owner = owning_package(package, step.folder)
    text = owner.scripts.get(step.scripts[-1], "") if step.scripts else ""
    if not _SHELL_SYNTAX.search(_NEEDS_NO_SHELL.sub("", text)):
        return step
    if any((it := recognise(part)) and it.runner != "node" for part in script_steps(owner, step.scripts[-1])):
        return step
    return replace(step, argv=("sh", "-c", re.sub(r" --fix(?= |$)", "", text)), folder=owner.folder)


def owning_package(package: NodePackage, folder: str) -> NodePackage:
    """Return the nearest package at or above the folder."""
    above = (NodePackage(package.tree, str(it)) for it in (PurePosixPath(folder), *PurePosixPath(folder).parents))
    return next((it for it in above if it.has(MANIFEST)), package)


def check_name(package: NodePackage, name: str, folder: str) -> str:
    return name if folder == package.folder else f"{name} ({folder})"


def _own_checks(
    package: NodePackage, in_test: Sequence[NodeStep], commands: Commands, changed: Sequence[Path]
) -> list[NodeStep]:
    steps: list[NodeStep] = []
    for kind, names in _SCRIPTS.items():
        configured = getattr(commands, kind)
        steps += command_steps(package, configured) if configured else script_steps(package, *names)
    if not commands.lint:
        steps += in_test
    programs = {step.program for step in steps}
    scripts = [str(path) for path in changed if re.search(f"{SCRIPT}$", path.name)]
    if not commands.lint and scripts:
        if "eslint" not in programs and _uses(package, "eslint"):
            steps.append(NodeStep(("eslint", *scripts), package.folder))
        if "biome" not in programs and _uses(package, "biome"):
            steps.append(NodeStep(("biome", "lint", "--no-errors-on-unmatched", *scripts), package.folder))
    has_types = commands.typecheck or programs & {"tsc", "vue-tsc"}
    if not has_types and package.has("tsconfig.json") and package.can_use("typescript"):
        steps.append(NodeStep(("tsc", "--noEmit"), package.folder))
    elif not has_types and not package.has("tsconfig.json"):  # the workspace's top may check all members at once
        steps += [it for it in script_steps(package.workspace, *TYPE_CHECK_SCRIPTS) if it.program in TYPE_CHECKERS]
    return steps


def formatters(package: NodePackage, paths: Sequence[Path]) -> Iterator[NodeStep]:
    names = tuple(map(str, paths))
    in_scripts = any("prettier" in text for owner in (package, package.workspace) for text in owner.scripts.values())
    if _uses(package, "prettier") or (in_scripts and package.can_use("prettier")):
        yield NodeStep(("prettier", "--write", "--ignore-unknown", *names), package.workspace.folder)
    elif _uses(package, "biome"):
        yield NodeStep(("biome", "format", "--write", "--no-errors-on-unmatched", *names), package.workspace.folder)


def _uses(package: NodePackage, tool: str) -> bool:
    dependency, names, key = _SETTINGS[tool]
    owners = (package, package.workspace)
    return package.can_use(dependency) and any(key in it.manifest or it.files_like(names) for it in owners)
