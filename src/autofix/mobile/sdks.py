"""Check an app's tools for `doctor`. Each check returns a description, or raises EnvironmentFault with the remedy."""

import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from autofix.config.settings import DeviceChoice
from autofix.contracts.devices import Platform
from autofix.contracts.errors import EnvironmentFault
from autofix.host.android import android_sdk, find_android_tool, java_home
from autofix.host.text import telling_lines
from autofix.host.tools import require_tool
from autofix.mobile.base import call
from autofix.mobile.choice import choose_device

_MARKS = {"pubspec.yaml": r"sdk: *flutter\b", "package.json": r'"(react-native|expo)"\s*:'}


def tool_checks(folder: Path, wanted: DeviceChoice) -> dict[str, Callable[[], str]]:
    """Return the checks by name. A folder without an app gets none, since asking adb starts its server."""
    manifests = {name for name in _MARKS if _has_app(folder, name)}
    if not manifests:
        return {}
    checks: dict[str, Callable[[], str]] = {}
    if "pubspec.yaml" in manifests:
        checks["flutter"] = partial(_version, "Install the Flutter SDK.", "flutter", "--version")
    if "package.json" in manifests:
        checks["node"] = partial(_version, "Install Node.js.", "node", "--version")
    usual = [Platform.ANDROID, Platform.IOS] if sys.platform == "darwin" else [Platform.ANDROID]
    platforms = [wanted.platform] if wanted.platform else usual
    if Platform.ANDROID in platforms:
        checks |= {"android sdk": _android, "java": _java}
    if Platform.IOS in platforms:
        checks["xcode"] = partial(_version, "Install Xcode and open it once.", "xcodebuild", "-version")
        checks["cocoapods"] = partial(_version, "Install CocoaPods.", "pod", "--version")
    remedy = "Install it to reproduce bugs through the app's screens."
    checks["maestro"] = lambda: str(require_tool("maestro", remedy).path)
    checks["device"] = lambda: str(choose_device(platforms, wanted))
    return checks


def _has_app(folder: Path, name: str) -> bool:
    depths = ("", "*/", "*/*/") if (folder / ".git").exists() else ("",)
    found = (path for depth in depths for path in folder.glob(depth + name) if "node_modules" not in path.parts)
    return any(path.is_file() and re.search(_MARKS[name], path.read_text(errors="replace")) for path in found)


def _version(remedy: str, program: str, option: str) -> str:
    done = call(require_tool(program, remedy).path, option)
    if not done.ok:
        raise EnvironmentFault("tool_broken", f"`{program} {option}` failed. {remedy}\n{telling_lines(done.output, 3)}")
    return next((line.strip() for line in done.output.splitlines() if re.search(r"\d\.\d", line)), program)


def _java() -> str:
    home = java_home()
    return _version("Install a JDK, or set JAVA_HOME.", str(home / "bin/java") if home else "java", "-version")


def _android() -> str:
    if not (sdk := android_sdk()):
        raise EnvironmentFault("tool_missing", "No Android SDK was found. Install it, or set ANDROID_HOME.")
    if missing := [name for name in ("adb", "aapt2") if not find_android_tool(name)]:
        remedy = "Install its platform tools and build tools with sdkmanager."
        raise EnvironmentFault("tool_missing", f"The SDK in {sdk} lacks {' and '.join(missing)}. {remedy}")
    return str(sdk)
