"""Read an app's id from what was built, since its sources hold variables, flavours and suffixes."""

import hashlib
import os
import plistlib
import re
from pathlib import Path

from autofix.config.settings import AndroidApp, IosApp
from autofix.contracts.devices import App
from autofix.contracts.errors import EnvironmentFault
from autofix.host.android import find_android_tool
from autofix.mobile.base import call

_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.$-]*"


def read_apk(apk: Path, configured: AndroidApp) -> App:
    aapt = find_android_tool("aapt2")
    # It exits 1 over an icon that it cannot resolve, after it has printed the names.
    badging = call(aapt.path, "dump", "badging", apk).output if aapt else ""
    package = re.search(rf"^package: name='({_NAME})'", badging, re.MULTILINE)
    app_id = _app_id(package[1] if package else None, configured.package_name, apk, "android.package_name")
    launchable = list(dict.fromkeys(re.findall(rf"^launchable-activity: name='({_NAME})'", badging, re.MULTILINE)))
    return App(id=app_id, activity=_activity(launchable, configured.activity), artifact=apk.name, sha256=_sha256(apk))


def read_bundle(bundle: Path, configured: IosApp) -> App:
    try:
        found = str(plistlib.loads((bundle / "Info.plist").read_bytes())["CFBundleIdentifier"])
    except (OSError, ValueError, KeyError):
        found = ""
    app_id = _app_id(found if re.fullmatch(_NAME, found) else None, configured.bundle_id, bundle, "ios.bundle_id")
    return App(id=app_id, artifact=bundle.name, sha256=_sha256(bundle))


def _app_id(found: str | None, configured: str | None, artifact: Path, key: str) -> str:
    if found and configured and found != configured:
        raise EnvironmentFault(
            "app_identity_mismatch",
            f"The build gave {found}, but devices.{key} in .autofix.yml says {configured}. "
            "Correct or remove that key, or name the flavor or scheme that builds it.",
        )
    if app_id := found or configured:
        return app_id
    remedy = f"Check the SDK with `autofix doctor`, or set devices.{key} in .autofix.yml."
    raise EnvironmentFault("app_identity_unknown", f"Could not read the app's id from {artifact.name}. {remedy}")


def _activity(launchable: list[str], configured: str | None) -> str | None:
    """Choose the activity to launch. None leaves it to the device, which also knows an activity's aliases."""
    if configured:
        # A leading dot is relative to the code's namespace, which need not be the package name.
        return next((name for name in launchable if name.endswith(f".{configured.lstrip('.')}")), configured)
    if len(launchable) > 1:
        problem = f"The app has several launcher activities: {', '.join(launchable)}."
        remedy = "Name one as devices.android.activity in .autofix.yml."
        raise EnvironmentFault("app_identity_ambiguous", f"{problem} {remedy}")
    return launchable[0] if launchable else None


def _sha256(artifact: Path) -> str:
    """Hash a file's bytes, or for a bundle the sorted listing of its files' hashes."""
    if artifact.is_symlink():
        return hashlib.sha256(os.fsencode(artifact.readlink())).hexdigest()
    if artifact.is_dir():
        members = sorted(path for path in artifact.rglob("*") if path.is_symlink() or path.is_file())
        listing = "".join(f"{_sha256(path)}  {path.relative_to(artifact)}\n" for path in members)
        return hashlib.sha256(os.fsencode(listing)).hexdigest()
    with artifact.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
