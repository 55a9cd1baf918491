"""Run a package's linters, type checkers and builds, and read their findings."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain

from autofix.checkout import SandboxedCheckout
from autofix.contracts.runs import UNFORMATTED, CheckReport, Finding
from autofix.ecosystems.kit.check_reports import report_of
from autofix.ecosystems.kit.results import unique_names
from autofix.ecosystems.node.arguments import without_flags
from autofix.ecosystems.node.base_config import base_check_settings
from autofix.ecosystems.node.checks import check_name, owning_package
from autofix.ecosystems.node.managers import Manager
from autofix.ecosystems.node.packages import NodePackage
from autofix.ecosystems.node.plan import is_known_checker
from autofix.ecosystems.node.script_variables import script_variables
from autofix.ecosystems.node.scripts import NodeStep
from autofix.ecosystems.node.testing import run_step
from autofix.host import files
from autofix.host.process import ProcessResult
from autofix.host.text import plain

_KNOWN_TOOLS = ("eslint", "tsc", "vue-tsc", "biome", "prettier")
_NEEDS_NETWORK = {"aud", "audit", "audit-ci", "snyk", "codecov", "coveralls", "publish"}
_MOVES_FILES = {"rm", "rimraf", "del", "mkdir", "mkdirp", "cp", "mv", "chmod", "touch", "shx"}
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
            owner, script = owning_package(package, step.folder), step.scripts[-1]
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
        return check_name(package, f"script {step.scripts[-1]}", step.folder)
    return check_name(
        package, step.program if step.program in _KNOWN_TOOLS else checkout.portable(str(step)), step.folder
    )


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
