"""Switch off over-the-air updates, with which a release build would run published code in place of its own."""

import plistlib
import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from xml.parsers.expat import ExpatError

from autofix.checkout import SandboxedCheckout
from autofix.contracts.devices import Platform
from autofix.contracts.errors import EnvironmentFault

# These take their server from JavaScript, where no setting of the build reaches.
_WITHOUT_A_SWITCH = {
    "@hot-updater/react-native",
    "@bravemobile/react-native-code-push",
    "react-native-ota-hot-update",
    "react-native-stallion",
    "react-native-update",
}
_EXPO_SWITCH = "expo.modules.updates.ENABLED"
_NO_SERVER = "https://updates.invalid/"

Edit = Callable[[bytes], bytes]


def without_updates(checkout: SandboxedCheckout, dependencies: Collection[str], platform: Platform) -> dict[str, bytes]:
    """Return the native settings files as they must be during the build. Refuse an app that they cannot stop."""
    if unstoppable := _WITHOUT_A_SWITCH.intersection(dependencies):
        raise _may_update(f"autofix cannot switch off {min(unstoppable)}")
    edited: dict[str, bytes] = {}
    for pattern, edit in _edits(dependencies, platform):
        paths = [str(path.relative_to(checkout.tree)) for path in checkout.root.glob(pattern)]
        try:
            found = {path: edit(text) for path in paths if "/Pods/" not in path and (text := checkout.read(path))}
        except (ValueError, TypeError, ExpatError) as error:
            raise _may_update(f"autofix cannot read {pattern} to switch them off ({error})") from None
        if not found:
            raise _may_update(f"it has no {pattern} in which to switch them off")
        edited |= found
    return edited


def _edits(dependencies: Collection[str], platform: Platform) -> Iterator[tuple[str, Edit]]:
    is_android = platform is Platform.ANDROID
    if "expo-updates" in dependencies:
        if is_android:
            yield "android/app/src/*/AndroidManifest.xml", _with_expo_updates_off
        else:
            yield "ios/*/**/Expo.plist", partial(_with_key, "EXUpdatesEnabled", False)
    # CodePush and its forks have no switch, but drop what they downloaded for an earlier build.
    if any(name.endswith("react-native-code-push") for name in dependencies):
        if is_android:
            yield "android/app/src/*/res/values/strings.xml", _with_no_code_push_server
        else:
            yield "ios/*/*Info.plist", partial(_with_key, "CodePushServerURL", _NO_SERVER)


def _with_expo_updates_off(manifest: bytes) -> bytes:
    old = rf"""<meta-data\s[^<>]{{0,200}}["']{re.escape(_EXPO_SWITCH)}["'][^<>]*>(\s*</meta-data>)?"""
    return _with_element(
        manifest, old, f'<meta-data android:name="{_EXPO_SWITCH}" android:value="false"/>', "application"
    )


def _with_no_code_push_server(strings: bytes) -> bytes:
    old = r"""<string\s[^<>]{0,200}["']CodePushServerUrl["'][^<>]*>[^<]*</string>"""
    new = f'<string name="CodePushServerUrl" translatable="false">{_NO_SERVER}</string>'
    return _with_element(strings, old, new, "resources")


def _with_element(document: bytes, old: str, new: str, parent: str) -> bytes:
    return re.sub(old, "", document.decode()).replace(f"</{parent}>", f"{new}</{parent}>").encode()


def _with_key(key: str, value: object, plist: bytes) -> bytes:
    return plistlib.dumps(plistlib.loads(plist) | {key: value})


def _may_update(reason: str) -> EnvironmentFault:
    return EnvironmentFault(
        "app_updates_itself",
        f"The app takes updates over the air, and {reason}. A device might run other code than this change. "
        "Run `autofix retry --no-device`, and try the app yourself.",
    )
