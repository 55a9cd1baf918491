"""Find and run the linters, type checkers, builds and formatters that a package declares."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path, PurePosixPath

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Commands
from autofix.contracts.runs import UNFORMATTED, CheckReport, Finding
from autofix.ecosystems.kit.check_reports import report_of
from autofix.ecosystems.kit.results import unique_names
from autofix.ecosystems.node.arguments import without_flags
from autofix.ecosystems.node.base_config import base_check_settings
from autofix.ecosystems.node.managers import Manager
from autofix.ecosystems.node.packages import MANIFEST, NodePackage
from autofix.ecosystems.node.plan import TYPE_CHECK_SCRIPTS, NodePlan, is_known_checker
from autofix.ecosystems.node.recognition import recognise
from autofix.ecosystems.node.roles import SCRIPT
from autofix.ecosystems.node.runners import TYPE_CHECKERS
from autofix.ecosystems.node.script_variables import script_variables
from autofix.ecosystems.node.scripts import NodeStep, command_steps, distinct, script_steps
from autofix.ecosystems.node.testing import run_step
from autofix.ecosystems.node.toolchain import browsers_for
from autofix.host import files
from autofix.host.process import ProcessResult
from autofix.host.text import plain

_SCRIPTS = {"lint": ("lint", "test:lint"), "typecheck": TYPE_CHECK_SCRIPTS, "build": ("build",)}
# For each tool: its package, a pattern for its settings files, and its key in package.json.
_SETTINGS = {
    "eslint": ("eslint", r"eslint\.config\..*|\.eslintrc.*", "eslintConfig"),
    "biome": ("@biomejs/biome", r"biome\.jsonc?", "biome"),
    "prettier": ("prettier", r"\.prettierrc.*|prettier\.config\..*", "prettier"),
}
_KNOWN_TOOLS = ("eslint", "tsc", "vue-tsc", "biome", "prettier")
_NEEDS_NETWORK = {"aud", "audit", "audit-ci", "snyk", "codecov", "coveralls", "publish"}
_CHECKS_NOTHING = {"echo", "printf", "exit", "true", "husky"}
_NAMED_LIKE_A_CHECK = re.compile(
    r"(?!.*(fix|watch|write|staged))((test:)?(lint|eslint|type-?check|check)([:-].+)?|test:types|.+[:-](check|lint))"
)
_MOVES_FILES = {"rm", "rimraf", "del", "mkdir", "mkdirp", "cp", "mv", "chmod", "touch", "shx"}
# Quoted text needs no shell, and nor does what would only hide that a linter failed.
_NEEDS_NO_SHELL = re.compile(r"""'[^']*'|"[^"$`]*"|\d?>&\d|\|\||\| *(tee|cat|head|tail|snazzy)\b""")
_SHELL_SYNTAX = re.compile(r"[$`|<>(]|(^|[;&] *)(if|for|while|case|\[|!) ")
_WRITES = r"--(fix|write|apply|apply-unsafe|unsafe|cache|watch|pretty)"
_TSC = re.compile(r"^(?P<file>.+?)\((?P<line>\d+),\d+\): error (?P<code>TS\d+): (?P<message>.*)", re.M)
_GITHUB = re.compile(
    r"^::error title=(?P<code>[^,\n]*),file=(?P<file>[^,\n]+),line=(?P<line>\d++).*?::(?P<message>.*)", re.M
)
_PRETTIER = re.compile(r"^(?:\[warn\] )?(?P<file>\S+\.\w+)$", re.M)
_COMPILER = re.compile(r"^[ \t]*(?P<file>[^\s:]+\.\w+):(?P<line>\d+):\d+:? (?P<message>.+)", re.M)
# ESLint's own format: a file's name, and under it a line for each finding.
_STYLISH = re.compile(
    r"^(?P<file>/.+)$|^ +(?P<line>\d+):\d+ +error ++(?P<message>.+?)(?:(?<! )  +(?P<code>\S+))?$", re.M
)
# After an error in its settings or in the syntax of any file, tsc checks no types.
_STOPS_TSC = re.compile(r"TS(1005|1109|1128|5\d\d\d|6053|2688)")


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
        CheckReport(name=_name(package, str(step), step.folder), left_out=after_tests)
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
                reports.append(CheckReport(name=_name(package, f"script {name}", owner.folder), left_out=reason))
    return reports


def _with_shell(package: NodePackage, step: NodeStep) -> NodeStep:
    """Return the step's whole script as one shell command, if splitting would lose a pipe, a variable or such."""
    owner = _owner(package, step.folder)
    text = owner.scripts.get(step.scripts[-1], "") if step.scripts else ""
    if not _SHELL_SYNTAX.search(_NEEDS_NO_SHELL.sub("", text)):
        return step
    if any((it := recognise(part)) and it.runner != "node" for part in script_steps(owner, step.scripts[-1])):
        return step
    return replace(step, argv=("sh", "-c", re.sub(r" --fix(?= |$)", "", text)), folder=owner.folder)


def _owner(package: NodePackage, folder: str) -> NodePackage:
    """Return the nearest package at or above the folder."""
    above = (NodePackage(package.tree, str(it)) for it in (PurePosixPath(folder), *PurePosixPath(folder).parents))
    return next((it for it in above if it.has(MANIFEST)), package)


def _name(package: NodePackage, name: str, folder: str) -> str:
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


def run_checks(
    checkout: SandboxedCheckout,
    package: NodePackage,
    manager: Manager,
    steps: Sequence[NodeStep],
    changed: Sequence[str],
) -> list[CheckReport]:
    """Run each step with the variables that the package manager gives to the script that holds it."""
    variables_in = cache(partial(script_variables, checkout, manager))
    reports = []
    settings = base_check_settings(checkout, package, changed)
    for step, name in _wanted(checkout, package, steps):
        if not _NEEDS_NETWORK.isdisjoint(word.partition("@")[0] for word in step.argv[:3]):
            reports.append(CheckReport(name=name, left_out="it needs the network, and checks run offline"))
            continue
        variables = {}
        if step.scripts:
            owner, script = _owner(package, step.folder), step.scripts[-1]
            own = {"npm_lifecycle_event": script, "npm_lifecycle_script": owner.scripts.get(script, "")}
            variables = variables_in(owner) | own
        run = partial(_run_check, checkout, replace(step, env={**variables, **step.env}), name)
        report = run()
        if settings and step.program not in _MOVES_FILES:
            with checkout.replacing(settings):
                report = _with_what_settings_hide(report, run(), settings)
        if step.program not in _MOVES_FILES or report.findings or report.problem:
            reports.append(report)
    return reports


def _wanted(checkout: SandboxedCheckout, package: NodePackage, steps: Sequence[NodeStep]) -> list[tuple[NodeStep, str]]:
    """Return the steps that are asked for with their names, and the earlier ones whose files they may need."""
    named = list(zip(steps, unique_names([_title(checkout, package, step) for step in steps]), strict=True))
    if (only := checkout.only_checks) is None:
        return named
    last = max((index for index, (_, name) in enumerate(named) if name in only), default=-1)
    return [(step, name) for step, name in named[: last + 1] if name in only or not is_known_checker(step)]


def _with_what_settings_hide(report: CheckReport, strict: CheckReport, settings: Iterable[str]) -> CheckReport:
    """Note a finding that only the base's settings bring up. The fix may need its edit, so that rejects nothing."""
    hidden = next((finding for finding in strict.findings if finding not in report.findings), None)
    if not hidden:
        return report
    doubt = f"finds this only without the change's edit to {', '.join(settings)}: {hidden}"
    return report.model_copy(update={"doubt": doubt})


def _title(checkout: SandboxedCheckout, package: NodePackage, step: NodeStep) -> str:
    if step.argv[:2] == ("sh", "-c") and step.scripts:
        return _name(package, f"script {step.scripts[-1]}", step.folder)
    return _name(package, step.program if step.program in _KNOWN_TOOLS else checkout.portable(str(step)), step.folder)


def _run_check(checkout: SandboxedCheckout, step: NodeStep, name: str) -> CheckReport:
    done, found = _run_tool(checkout, step)
    findings = [] if done.ok else list(found)
    report = report_of(checkout, name, step.program, done, findings)
    blocker = next((it for it in findings if _STOPS_TSC.fullmatch(it.code) or "Parsing error" in it.message), None)
    return report.model_copy(update={"problem": f"It could not get past {blocker}"}) if blocker else report


def _run(checkout: SandboxedCheckout, step: NodeStep, *ours: str, dropping: str = "(?!)") -> ProcessResult:
    return run_step(checkout, replace(step, argv=(*without_flags(step.argv, _WRITES, dropping), *ours)))


def _matches(
    checkout: SandboxedCheckout, step: NodeStep, done: ProcessResult, pattern: re.Pattern[str]
) -> Iterator[Finding]:
    for found in pattern.finditer(plain(done.output)):
        fields = found.groupdict()
        yield Finding(
            code=fields.get("code") or step.program,
            message=checkout.portable(fields.get("message") or UNFORMATTED),
            file=checkout.relative(checkout.tree / step.folder / fields["file"]),
            line=int(fields["line"]) if "line" in fields else None,
        )


Checked = tuple[ProcessResult, Iterator[Finding]]


def _run_tool(checkout: SandboxedCheckout, step: NodeStep) -> Checked:
    match step.program:
        case "tsc" | "vue-tsc":
            done, pattern = _run(checkout, step, "--pretty", "false"), _TSC
        case "biome":
            ours = ("--reporter=github", "--max-diagnostics=9999")
            done, pattern = _run(checkout, step, *ours, dropping="--reporter|--max-diagnostics"), _GITHUB
        case "prettier":
            argv = without_flags(step.argv, "-[wlc]|--check|--list-different")
            done, pattern = _run(checkout, replace(step, argv=tuple(argv)), "--check"), _PRETTIER
        case "eslint":
            return _eslint(checkout, step)
        case _:
            return _other(checkout, step)
    return done, _matches(checkout, step, done, pattern)


def _eslint(checkout: SandboxedCheckout, step: NodeStep) -> Checked:
    report = checkout.temp / f"eslint-{len(checkout.history)}.json"
    done = _run(checkout, step, "--format=json", f"--output-file={report}", dropping="-[fo]|--format|--output-file")
    has_limit = any(word.startswith("--max-warnings") for word in step.argv)
    results = json.loads(report.read_bytes()) if files.is_plain(report) else []
    return done, (
        Finding(
            code=message.get("ruleId") or "eslint",
            message=checkout.portable(message["message"]),
            file=checkout.relative(result["filePath"]),
            line=message.get("line"),
        )
        for result in results
        for message in result["messages"]
        if message["severity"] > 1 or has_limit
    )


def _other(checkout: SandboxedCheckout, step: NodeStep) -> Checked:
    done = run_step(checkout, replace(step, argv=tuple(without_flags(step.argv, "--fix"))))
    found = chain(*(_matches(checkout, step, done, pattern) for pattern in (_COMPILER, _TSC)), _stylish(checkout, done))
    own = (it for it in found if it.file and "node_modules/" not in it.file and (checkout.tree / it.file).is_file())
    return done, own


def _stylish(checkout: SandboxedCheckout, done: ProcessResult) -> Iterator[Finding]:
    file = None
    for found in _STYLISH.finditer(plain(done.output)):
        if found["file"]:
            file = checkout.relative(found["file"])
        else:
            message = checkout.portable(found["message"])
            yield Finding(code=found["code"] or "eslint", message=message, file=file, line=int(found["line"]))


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
