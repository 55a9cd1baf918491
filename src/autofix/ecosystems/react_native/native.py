"""Build an app that holds its own JavaScript. A debug build would take it from any Metro server that answers."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import AndroidApp, IosApp
from autofix.contracts.errors import EnvironmentFault
from autofix.host.android import find_android_tool
from autofix.mobile.toolchains import build_step, sole_artifact

_DEBUG_FLAG = re.compile(
    r'"(?:SWIFT_ACTIVE_COMPILATION_CONDITIONS|GCC_PREPROCESSOR_DEFINITIONS|OTHER_SWIFT_FLAGS)"'
    r'\s*:\s*"(?:\\.|[^"\\])*?(?:\b|-D)DEBUG\b'
)


def build_android(checkout: SandboxedCheckout, app: AndroidApp) -> Path:
    variant = "".join(word[0].upper() + word[1:] for word in (app.flavor, app.build_type or "release") if word)
    build_step(checkout, ["bash", "gradlew", f":app:assemble{variant}", *app.build_args], checkout.root / "android")
    apk = sole_artifact(checkout.root.glob("android/app/build/outputs/apk/**/*.apk"), "devices.android.flavor")
    if apk.stem.endswith("-unsigned"):
        raise EnvironmentFault(
            "app_unsigned",
            f"No device installs {apk.name}, and autofix signs nothing. "
            "Set devices.android.build_type in .autofix.yml to a build type that the debug key signs.",
        )
    if not _holds_bundle(apk) or _is_debuggable(checkout, apk):
        raise _needs_metro(apk.name, "devices.android.build_type")
    return apk


def build_ios(checkout: SandboxedCheckout, app: IosApp) -> Path:
    configuration, ios = app.configuration or "Release", checkout.root / "ios"
    _install_pods(checkout, ios)
    workspace = min(ios.glob("*.xcworkspace"), default=ios / "App.xcworkspace")
    derived = checkout.temp / "derived"
    options = ["-workspace", str(workspace), "-scheme", app.scheme or workspace.stem, "-configuration", configuration]
    options += ["-destination", "generic/platform=iOS Simulator", "-derivedDataPath", str(derived)]
    xcodebuild = ["env", "xcodebuild", *options, *app.build_args]
    # The app's own code chooses Metro by this flag, whatever the configuration is called.
    if _DEBUG_FLAG.search(build_step(checkout, [*xcodebuild, "-showBuildSettings", "-json"], ios)):
        raise _needs_metro(f"The configuration {configuration}", "devices.ios.configuration")
    build_step(checkout, [*xcodebuild, "build"], ios)
    bundle = sole_artifact(derived.glob("Build/Products/*-iphonesimulator/*.app"), "devices.ios.scheme")
    if not any(bundle.glob("*.jsbundle")):
        raise _needs_metro(bundle.name, "devices.ios.configuration")
    return bundle


def _install_pods(checkout: SandboxedCheckout, ios: Path) -> None:
    if any((folder / "Gemfile").is_file() for folder in (ios, checkout.root)):
        gems = ("env", f"BUNDLE_PATH={checkout.build_dir / 'gems'}", "bundle")
        build_step(checkout, [*gems, "install"], ios)
        build_step(checkout, [*gems, "exec", "pod", "install"], ios)
    else:
        build_step(checkout, ["env", "pod", "install"], ios)


def _holds_bundle(apk: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(apk) as archive:
        return any(re.fullmatch(r"assets/[^/]+\.(bundle|jsbundle|hbc)", name) for name in archive.namelist())
    return False


def _is_debuggable(checkout: SandboxedCheckout, apk: Path) -> bool:
    """Tell whether the APK is debuggable, in which case it prefers a Metro server's code to its own."""
    aapt = find_android_tool("aapt2")
    if not aapt:
        raise EnvironmentFault("tool_missing", "aapt2 was not found. Install the Android SDK's build tools.")
    checkout.environment.use(aapt)
    return "application-debuggable" in checkout.run([aapt.path, "dump", "badging", apk]).output.splitlines()


def _needs_metro(subject: str, setting: str) -> EnvironmentFault:
    return EnvironmentFault(
        "needs_metro",
        f"{subject} would load its JavaScript from a Metro server, which may serve another checkout. "
        f"Set {setting} in .autofix.yml to a release build, or remove it.",
    )
