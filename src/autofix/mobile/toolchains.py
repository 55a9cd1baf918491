"""Run Gradle, Xcode and CocoaPods in the sandbox: SDKs are read-only there, and the caches are the copy's own."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.contracts.devices import Platform
from autofix.contracts.errors import EnvironmentFault
from autofix.host.android import android_sdk, java_home
from autofix.host.text import plain
from autofix.host.tools import find_tool
from autofix.mobile.app_project import BuildFailure

_ANDROID_BUILD_FOLDERS = ("**/android/build/", "**/android/app/build/")
NATIVE_LEFTOVERS = (".gradle/", ".kotlin/", ".cxx/", "local.properties", *_ANDROID_BUILD_FOLDERS, "Pods/")
_PROGRAMS = {Platform.ANDROID: ("java",), Platform.IOS: ("xcodebuild", "xcrun", "pod", "bundle", "ruby")}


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
    for name, folder in folders.items():
        if folder:
            environment.variables[name] = str(folder)
            environment.readable.append(str(next((app for app in folder.parents if app.suffix == ".app"), folder)))


def android_user_home(checkout: SandboxedCheckout) -> Path:
    return checkout.temp / "android"


def build_step(checkout: SandboxedCheckout, argv: Sequence[str | Path], cwd: Path | None = None) -> str:
    done = checkout.run(argv, cwd=cwd, network=True)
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
