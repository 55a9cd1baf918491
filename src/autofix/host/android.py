"""Find the user's Android SDK, which is seldom on PATH."""

import os
import re
from pathlib import Path

from autofix.host.tools import InstalledTool, find_tool

_USUAL_PLACES = ("Library/Android/sdk", "Android/Sdk")
_STUDIO_JDKS = ("/Applications/Android Studio.app/Contents/jbr/Contents/Home", "/opt/android-studio/jbr")
_FOLDERS = {"adb": "platform-tools", "emulator": "emulator", "aapt2": "build-tools/*"}


def android_sdk() -> Path | None:
    named = [Path(value) for name in ("ANDROID_HOME", "ANDROID_SDK_ROOT") if (value := os.environ.get(name))]
    usual = [Path.home() / place for place in _USUAL_PLACES]
    adb = find_tool("adb")
    above_adb = [adb.path.resolve().parents[1]] if adb and adb.path.resolve().parent.name == "platform-tools" else []
    return next((folder.resolve() for folder in (*named, *usual, *above_adb) if folder.is_dir()), None)


def find_android_tool(name: str) -> InstalledTool | None:
    """Find the tool on PATH, or else in the SDK's newest version."""
    if tool := find_tool(name):
        return tool
    sdk = android_sdk()
    found = sdk.glob(f"{_FOLDERS[name]}/{name}") if sdk else ()
    newest = max(found, key=lambda path: [int(part) for part in re.findall(r"\d+", path.parent.name)], default=None)
    return InstalledTool(newest) if newest else None


def java_home() -> Path | None:
    """Find the JDK that JAVA_HOME names, or else the one that Android Studio brings."""
    candidates = (os.environ.get("JAVA_HOME"), *_STUDIO_JDKS)
    return next((Path(path).resolve() for path in candidates if path and Path(path).is_dir()), None)


def debug_keystore() -> Path:
    """Return where Android's build tools keep the key of debug builds."""
    return Path(os.environ.get("ANDROID_USER_HOME") or Path.home() / ".android") / "debug.keystore"
