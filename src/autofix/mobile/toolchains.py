"""Run Gradle, Xcode and CocoaPods in the sandbox: SDKs are read-only there, and the caches are the copy's own."""

import os
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.contracts.devices import Platform
from autofix.contracts.errors import EnvironmentFault
from autofix.host import files
from autofix.host.android import android_sdk, java_home
from autofix.host.text import plain
from autofix.host.tools import find_tool
from autofix.mobile.app_project import BuildFailure

_ANDROID_BUILD_FOLDERS = ("**/android/build/", "**/android/app/build/")
NATIVE_LEFTOVERS = (".gradle/", ".kotlin/", ".cxx/", "local.properties", *_ANDROID_BUILD_FOLDERS, "Pods/")
_PROGRAMS = {Platform.ANDROID: ("java",), Platform.IOS: ("xcodebuild", "xcrun", "pod", "bundle", "ruby")}
# Xcode has a sandbox each for a package's manifest, its plug-ins, build scripts and Swift's macros.
_XCODE_ARGUMENTS = "-IDEPackageSupportDisableManifestSandbox=YES -IDEPackageSupportDisablePluginExecutionSandbox=YES"
_XCODE_SETTINGS = "ENABLE_USER_SCRIPT_SANDBOXING = NO\nOTHER_SWIFT_FLAGS = $(inherited) -disable-sandbox\n"


def use_toolchain(checkout: SandboxedCheckout, platform: Platform) -> None:
    environment = checkout.environment
    for tool in filter(None, map(find_tool, _PROGRAMS[platform])):
        environment.use(tool)
    folders = {"JAVA_HOME": java_home()}
    if platform is Platform.ANDROID:
        folders["ANDROID_HOME"] = android_sdk()
        environment.variables |= {
            # Java takes the home folder from the user database, not from HOME.
            "ANDROID_USER_HOME": str(android_user_home(checkout)),
            "GRADLE_USER_HOME": str(checkout.build_dir / "gradle"),
            "GRADLE_OPTS": "-Dorg.gradle.daemon=false",
            "JAVA_TOOL_OPTIONS": f'-Duser.home="{checkout.temp}/home" -Djava.io.tmpdir="{checkout.temp}"',
        }
    else:
        xcode = Path(os.environ.get("DEVELOPER_DIR") or "/var/db/xcode_select_link")
        folders["DEVELOPER_DIR"] = xcode.resolve() if xcode.is_dir() else None
        environment.variables["CP_HOME_DIR"] = str(checkout.build_dir / "cocoapods")
        environment.is_for_ios = True
        _switch_off_xcodes_sandboxes(checkout)
    for name, folder in folders.items():
        if folder:
            environment.variables[name] = str(folder)
            environment.readable.append(str(next((app for app in folder.parents if app.suffix == ".app"), folder)))


def _switch_off_xcodes_sandboxes(checkout: SandboxedCheckout) -> None:
    """Keep Xcode from starting sandboxes of its own, which macOS refuses inside another.

    Flutter and CocoaPods call xcodebuild themselves, so the arguments are added by scripts that come first on PATH.
    """
    folder = checkout.temp / "xcode"
    files.write_atomically(settings := folder / "autofix.xcconfig", _XCODE_SETTINGS)
    checkout.environment.variables["XCODE_XCCONFIG_FILE"] = str(settings)
    scripts = {
        "xcodebuild": f'set -- {_XCODE_ARGUMENTS} "$@"',
        "xcrun": f'if [ "$1" = xcodebuild ]; then shift; set -- xcodebuild {_XCODE_ARGUMENTS} "$@"; fi',
    }
    for name, script in scripts.items():
        if tool := find_tool(name):
            files.write_atomically(folder / name, f'#!/bin/sh\n{script}\nexec {shlex.quote(str(tool.path))} "$@"\n')
            (folder / name).chmod(0o755)
    checkout.environment.path.insert(0, str(folder))


def android_user_home(checkout: SandboxedCheckout) -> Path:
    return checkout.temp / "android"


def build_step(checkout: SandboxedCheckout, argv: Sequence[str | Path], cwd: Path | None = None) -> str:
    # Apple's tools ignore HOME. This gives a build's caches and derived data a home that it may write.
    home = {"CFFIXED_USER_HOME": str(checkout.temp / "home")} if checkout.environment.is_for_ios else {}
    done = checkout.run(argv, cwd=cwd, env=home, network=True)
    if done.timed_out:
        message = f"The app did not build in {done.seconds:.0f} s. Raise limits.suite_seconds, then retry."
        raise EnvironmentFault("build_timeout", message)
    if not done.ok:
        raise BuildFailure(checkout.portable(plain(done.output)))
    return done.output


def sole_artifact(found: Iterable[Path], setting: str) -> Path:
    """Return the one app that the build made. The copy held none before, so it was built from this tree."""
    inside = sorted(path for path in found if path.resolve() == path)  # a link could lead to the user's files
    universal = [path for path in inside if "universal" in path.name]
    if len(chosen := universal or inside) == 1:
        return chosen[0]
    if not inside:
        raise BuildFailure("The build succeeded and left no app where its tools put one.")
    names = ", ".join(path.name for path in inside)
    raise EnvironmentFault("app_ambiguous", f"The build gave several apps: {names}. Set {setting} in .autofix.yml.")
