"""The linters, type checkers, builds and formatters that a package declares."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from autofix.config.settings import Commands
from autofix.contracts.runs import CheckReport, Finding
from autofix.ecosystems.node.packages import Package
from autofix.ecosystems.node.plan import Plan
from autofix.ecosystems.node.roles import SCRIPT
from autofix.ecosystems.node.runners import recognise, without
from autofix.ecosystems.node.scripts import Step, command_steps, distinct, script_steps
from autofix.ecosystems.node.testing import run_step
from autofix.ecosystems.site import Site
from autofix.host.process import Completed
from autofix.host.text import plain, telling_lines

_SCRIPTS = {
    "lint": ("lint", "test:lint"),
    "typecheck": ("typecheck", "type-check", "check-types", "check:types", "test:types", "tsc"),
    "build": ("build",),
}
_NEEDS_NETWORK = {"aud", "audit", "audit-ci", "snyk", "codecov", "coveralls", "publish"}
_WRITES = r"--(fix|write|apply|apply-unsafe|unsafe|cache|watch|pretty)"
_TSC = re.compile(r"^(?P<file>.+?)\((?P<line>\d+),\d+\): error (?P<code>TS\d+): (?P<message>.*)", re.M)
_GITHUB = re.compile(
    r"^::error title=(?P<code>[^,]*),file=(?P<file>[^,]+),line=(?P<line>\d+).*?::(?P<message>.*)", re.M
)
_PRETTIER = re.compile(r"^(?:\[warn\] )?(?P<file>\S+\.\w+)$", re.M)
_COMPILER = re.compile(r"^\s*(?P<file>[^\s:]+\.\w+):(?P<line>\d+):\d+:? (?P<message>.+)", re.M)
_NOT_FOUND = 127


def declared_checks(package: Package, plan: Plan, commands: Commands, changed: Sequence[Path]) -> tuple[Step, ...]:
    steps = _own_checks(package, plan.checks, commands, changed)
    for member in plan.members:
        steps += _own_checks(member, (), Commands(), ())
    offline = (step for step in steps if _NEEDS_NETWORK.isdisjoint(word.partition("@")[0] for word in step.argv[:3]))
    return distinct(step for step in offline if not recognise(step))


def _own_checks(package: Package, in_test: Sequence[Step], commands: Commands, changed: Sequence[Path]) -> list[Step]:
    steps: list[Step] = []
    for kind, names in _SCRIPTS.items():
        if configured := getattr(commands, kind):
            steps += command_steps(package, configured)
        elif name := next((name for name in names if name in package.scripts), None):
            steps += script_steps(package, name)
    if not commands.lint:
        steps += in_test
    programs = {step.program for step in steps}
    scripts = [str(path) for path in changed if re.search(f"{SCRIPT}$", path.name)]
    if not commands.lint and scripts:
        if "eslint" not in programs and _configures(
            package, "eslint", r"eslint\.config\..*|\.eslintrc.*", "eslintConfig"
        ):
            steps.append(Step(("eslint", *scripts), package.folder))
        if "biome" not in programs and _uses_biome(package):
            steps.append(Step(("biome", "lint", "--no-errors-on-unmatched", *scripts), package.folder))
    has_types = commands.typecheck or programs & {"tsc", "vue-tsc"}
    if not has_types and package.has("tsconfig.json") and package.can_use("typescript"):
        steps.append(Step(("tsc", "--noEmit"), package.folder))
    return steps


def run_check(site: Site, step: Step) -> CheckReport:
    name = step.program if step.program in _TOOLS else site.portable(str(step))
    if site.tree / step.folder != site.root:
        name += f" ({step.folder})"
    done, findings = _TOOLS.get(step.program, _other)(site, step)
    if done.ok:
        return CheckReport(name=name)
    lines = site.portable(telling_lines(done.output))
    if done.timed_out or done.exit_code == _NOT_FOUND:
        return CheckReport(
            name=name, problem=f"It ran out of time after {done.seconds:.0f} s." if done.timed_out else lines
        )
    # The message holds no output, whose timings would make one failure look like a new one on every tree.
    return CheckReport(name=name, findings=tuple(findings) or (Finding(code="failed", message=f"`{name}` fails."),))


def _run(site: Site, step: Step, *ours: str, dropping: str = "(?!)") -> Completed:
    return run_step(site, replace(step, argv=(*without(step.argv, _WRITES, dropping), *ours)))


def _matches(site: Site, step: Step, done: Completed, pattern: re.Pattern[str]) -> Iterator[Finding]:
    for found in pattern.finditer(plain(done.output)):
        fields = found.groupdict()
        yield Finding(
            code=fields.get("code") or step.program,
            message=site.portable(fields.get("message") or "The file is not formatted."),
            file=site.relative(site.tree / step.folder / fields["file"]),
            line=int(fields["line"]) if "line" in fields else None,
        )


Checked = tuple[Completed, Iterator[Finding]]


def _eslint(site: Site, step: Step) -> Checked:
    report = site.temp / f"eslint-{len(site.history)}.json"
    done = _run(site, step, "--format=json", f"--output-file={report}", dropping="-[fo]|--format|--output-file")
    has_limit = any(word.startswith("--max-warnings") for word in step.argv)
    results = json.loads(report.read_bytes()) if report.is_file() and not report.is_symlink() else []
    return done, (
        Finding(
            code=message.get("ruleId") or "eslint",
            message=site.portable(message["message"]),
            file=site.relative(result["filePath"]),
            line=message.get("line"),
        )
        for result in results
        for message in result["messages"]
        if message["severity"] > 1 or has_limit
    )


def _tsc(site: Site, step: Step) -> Checked:
    done = _run(site, step, "--pretty", "false")
    return done, _matches(site, step, done, _TSC)


def _biome(site: Site, step: Step) -> Checked:
    done = _run(site, step, "--reporter=github", "--max-diagnostics=9999", dropping="--reporter|--max-diagnostics")
    return done, _matches(site, step, done, _GITHUB)


def _prettier(site: Site, step: Step) -> Checked:
    done = _run(site, replace(step, argv=tuple(without(step.argv, "-[wlc]|--check|--list-different"))), "--check")
    return done, _matches(site, step, done, _PRETTIER)


def _other(site: Site, step: Step) -> Checked:
    done = run_step(site, replace(step, argv=tuple(without(step.argv, "--fix"))))
    return done, _matches(site, step, done, _COMPILER)


_TOOLS: dict[str, Callable[[Site, Step], Checked]] = {
    "eslint": _eslint,
    "tsc": _tsc,
    "vue-tsc": _tsc,
    "biome": _biome,
    "prettier": _prettier,
}


def formatters(package: Package, paths: Sequence[Path]) -> Iterator[Step]:
    names = tuple(map(str, paths))
    in_scripts = any(
        "prettier" in script for owner in (package, package.workspace) for script in owner.scripts.values()
    )
    is_configured = _configures(package, "prettier", r"\.prettierrc.*|prettier\.config\..*", "prettier")
    if is_configured or (in_scripts and package.can_use("prettier")):
        yield Step(("prettier", "--write", "--ignore-unknown", *names), package.workspace.folder)
    elif _uses_biome(package):
        yield Step(("biome", "format", "--write", "--no-errors-on-unmatched", *names), package.workspace.folder)


def _uses_biome(package: Package) -> bool:
    return _configures(package, "@biomejs/biome", r"biome\.jsonc?", "biome")


def _configures(package: Package, dependency: str, files: str, key: str) -> bool:
    owners = (package, package.workspace)
    return package.can_use(dependency) and any(key in it.manifest or it.has_file_like(files) for it in owners)
