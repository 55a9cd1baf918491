"""Bundle the app with Metro, which finds what jest and tsc miss: an unresolvable import, a missing asset."""

import re

from autofix.checkout import SandboxedCheckout
from autofix.contracts.devices import Platform
from autofix.contracts.runs import CheckReport, Finding
from autofix.ecosystems.node.packages import NodePackage
from autofix.ecosystems.node.scripts import NodeStep
from autofix.ecosystems.node.testing import run_step
from autofix.host.text import plain, telling_lines

_EXPORT = ".expo/export"
_CAUSE = re.compile(r"Unable to resolve .*|(?:SyntaxError|TransformError)\b.*")


def check_bundle(checkout: SandboxedCheckout, package: NodePackage, platform: Platform, *, expo: bool) -> CheckReport:
    name = f"{platform} bundle"
    # Metro keeps its cache, which goes by content, in the temp folder.
    cache = checkout.build_dir / "metro"
    cache.mkdir(exist_ok=True)
    argv = _expo_command(platform) if expo else _bare_command(checkout, package, platform)
    done = run_step(checkout, NodeStep(argv, package.folder, {"TMPDIR": str(cache), "EXPO_OFFLINE": "1"}))
    # The program of an old Expo only offers to install the real one, and exits 0.
    if done.ok and (not expo or (checkout.tree / package.path(_EXPORT)).is_dir()):
        return CheckReport(name=name)
    output = checkout.portable(plain(done.output))
    if cause := _CAUSE.search(output):
        return CheckReport(name=name, findings=(Finding(code="bundle", message=cause[0][:400].rstrip(": ")),))
    return CheckReport(name=name, problem="It ran out of time." if done.timed_out else telling_lines(output))


def _expo_command(platform: Platform) -> tuple[str, ...]:
    """Return Expo's bundling command. Its output folder must lie inside the project."""
    return "expo", "export", "--platform", platform, "--no-minify", "--no-bytecode", "--output-dir", _EXPORT


def _bare_command(checkout: SandboxedCheckout, package: NodePackage, platform: Platform) -> tuple[str, ...]:
    names = (f"index{variant}.{suffix}" for variant in (f".{platform}", "") for suffix in ("js", "ts", "tsx"))
    entry = next((name for name in names if (checkout.root / name).is_file()), package.manifest.get("main", "index.js"))
    options = ("--platform", platform, "--dev", "false", "--minify", "false", "--entry-file", str(entry))
    return "react-native", "bundle", *options, "--bundle-output", str(checkout.temp / f"{platform}.bundle")
