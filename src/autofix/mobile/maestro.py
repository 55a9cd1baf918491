"""Run Maestro flows: YAML files that drive an installed app. They can hold JavaScript, so they run sandboxed."""

import os
import re
from pathlib import Path, PurePosixPath

from junitparser import Error, JUnitXml
from junitparser import Failure as JUnitFailure

from autofix.checkout import SandboxedCheckout
from autofix.contracts.devices import App, Device, DeviceKind
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.runs import FailureKind, Outcome, TestResult
from autofix.host.text import plain, telling_lines
from autofix.host.tools import require_tool
from autofix.host.tree import Tree
from autofix.mobile.base import failed_test
from autofix.mobile.toolchains import use_toolchain

FLOW_SECONDS = 600.0
_QUIET = {"MAESTRO_CLI_NO_ANALYTICS": "1", "MAESTRO_DISABLE_UPDATE_CHECK": "true"}
_ASSERTION = re.compile(r"Assertion is false|Element not found|No visible element found", re.IGNORECASE)
# Anything but a plain name in ${} is JavaScript, and YAML's escapes could spell either.
_SCRIPT = re.compile(r"(run|eval)Script|\$\{(?![\w.]{1,200}\})|\\(x[2-7]|u00[2-7]|U000000[2-7]|$)")
_ERASING = re.compile(r"\b(clearState|clearKeychain)\b(?!['\"]?\s*:\s*false)")


def reject_unsafe_flow(base: Tree, tree: Tree, flow: str, device: Device, app: App) -> TestResult | None:
    """Return a failed result for a flow that brings a script, drives another app or would erase a phone's data."""
    texts = _with_subflows(tree, flow)
    # Maestro needs this machine's network to reach the device, and a script could use it for anything.
    if scripted := next((path for path in texts if _brings_a_script(base, tree, path)), None):
        message = f"{scripted} adds or edits JavaScript, which would run with this machine's network. Do without it."
        return _result(flow, FailureKind.LOAD, message)
    text = "\n".join(texts.values())
    for named in re.findall(r"^[ \t-]*(?:appId|launchApp):[ \t]*['\"]?([\w.-]+)", text, re.MULTILINE):
        if named != app.id:
            message = f"The flow drives {named}, but the app is {app.id}. Use ${{APP_ID}}."
            return _result(flow, FailureKind.LOAD, message)
    if device.kind is DeviceKind.PHYSICAL and (erasing := _ERASING.search(text)):
        return _result(flow, FailureKind.LOAD, f"{erasing[1]} would erase data on a phone. Write the flow without it.")
    return None


def run_flow(checkout: SandboxedCheckout, flow: str, device: Device, app: App) -> TestResult:
    maestro = require_tool("maestro", "Install Maestro to run flows on a device.")
    use_toolchain(checkout, device.platform)
    checkout.environment.use(maestro)
    checkout.environment.readable += map(str, maestro.path.resolve().parents[1].glob("lib"))
    report = checkout.temp / "maestro.xml"
    argv = ["maestro", "--device", device.id, "test", "--format", "JUNIT", "--output", str(report)]
    argv += ["-e", f"APP_ID={app.id}", str(checkout.tree / flow)]
    server = {name: os.environ[name] for name in ("ANDROID_ADB_SERVER_PORT",) if name in os.environ}
    # It reaches the device through the host's loopback.
    done = checkout.run(argv, env=_QUIET | server, timeout=FLOW_SECONDS, network=True)
    if done.timed_out:
        return _result(flow, FailureKind.TIMEOUT, f"The flow did not end in {FLOW_SECONDS:.0f} s.")
    if result := _read_report(report, flow):
        return result
    output = telling_lines(checkout.portable(done.output))
    if re.search(r"pars|syntax|invalid|unknown property|unrecognized", output, re.IGNORECASE):
        return _result(flow, FailureKind.LOAD, output)
    raise EnvironmentFault("maestro_failed", f"Maestro wrote no report. Try the flow by hand, then retry.\n{output}")


def _read_report(report: Path, flow: str) -> TestResult | None:
    try:
        [case] = [case for suite in JUnitXml.fromfile(str(report)) for case in suite]
    except (OSError, SyntaxError, ValueError):
        return None
    for problem in case.result:
        if isinstance(problem, JUnitFailure | Error):
            message = plain(problem.text or problem.message or "The flow failed.").strip()
            kind = FailureKind.ASSERTION if _ASSERTION.search(message) else FailureKind.EXCEPTION
            return _result(flow, kind, message)
    return TestResult(id=flow, file=flow, function="flow", outcome=Outcome.SKIPPED if case.result else Outcome.PASSED)


def _brings_a_script(base: Tree, tree: Tree, path: str) -> bool:
    old = set(base.text(path).splitlines())
    new = [line for line in tree.text(path).splitlines() if line not in old]
    return any(map(_SCRIPT.search, new)) if path.endswith((".yaml", ".yml")) else base.read(path) != tree.read(path)


def _with_subflows(tree: Tree, flow: str) -> dict[str, str]:
    """Return the texts of the flow, and of the flows and scripts that it names, by path."""
    texts: dict[str, str] = {}
    pending = [flow]
    while pending:
        if (path := pending.pop()) not in texts:
            texts[path] = re.sub(r"(?m)^[ \t]*#.*", "", tree.text(path))
            names = re.findall(r"(?<![\w./-])[\w./-]+\.(?:ya?ml|js)\b", texts[path])
            pending += [os.path.normpath(PurePosixPath(path).parent / name) for name in names if texts[path]]
    return texts


def _result(flow: str, kind: FailureKind, message: str) -> TestResult:
    return failed_test(flow, None if kind is FailureKind.LOAD else "flow", kind, message)
