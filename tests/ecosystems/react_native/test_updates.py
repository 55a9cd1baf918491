"""What Gradle and Xcode are given to build. Neither runs here."""

import plistlib
from xml.etree import ElementTree

import pytest

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Grants
from autofix.contracts.devices import Platform
from autofix.contracts.errors import EnvironmentFault
from autofix.ecosystems.react_native import project
from autofix.host.sandbox import SANDBOXES
from tests.ecosystems.react_native.test_project import BARE, manifest
from tests.support.labs import open_lab
from tests.support.repos import Repo

MANIFEST, STRINGS = "android/app/src/main/AndroidManifest.xml", "android/app/src/main/res/values/strings.xml"
EXPO, INFO = "ios/Shop/Supporting/Expo.plist", "ios/Shop/Info.plist"
NATIVE = {
    MANIFEST: """<manifest xmlns:android="a"><application>
        <meta-data android:name="other" android:value="true"/>
        <meta-data android:value="true"
            android:name="expo.modules.updates.ENABLED" />
    </application></manifest>""",
    STRINGS: '<resources><string moduleConfig="true" name="CodePushServerUrl">https://a.example</string></resources>',
    EXPO: plistlib.dumps({"EXUpdatesURL": "https://a.example"}).decode(),
    INFO: plistlib.dumps({"CFBundleName": "Shop"}).decode(),
}


@pytest.fixture
def built_from(tmp_path, monkeypatch):
    for builder in ("build_android", "build_ios"):
        monkeypatch.setattr(project, builder, lambda checkout, _: {path: checkout.read(path) for path in NATIVE})

    def built_from(platform, *dependencies, native=NATIVE):
        files = BARE | native | {"package.json": manifest("react-native", *dependencies)}
        tree = Repo(tmp_path / "app", files).path
        checkout = SandboxedCheckout(tree, tree, tmp_path, tmp_path, tmp_path, None, SANDBOXES["none"], Grants(), 60)
        seen = open_lab(tree).project.build_app(checkout, platform)
        assert {path: (tree / path).read_text() for path in native} == native
        return seen

    return built_from


def test_android_is_built_with_updates_off(built_from):
    seen = built_from(Platform.ANDROID, "expo-updates", "@fork/react-native-code-push")
    settings = [(each.get("{a}name"), each.get("{a}value")) for each in ElementTree.fromstring(seen[MANIFEST])[0]]
    assert settings == [("other", "true"), ("expo.modules.updates.ENABLED", "false")]
    assert [each.text for each in ElementTree.fromstring(seen[STRINGS])] == ["https://updates.invalid/"]


def test_ios_is_built_with_updates_off(built_from):
    seen = built_from(Platform.IOS, "expo-updates", "react-native-code-push")
    assert plistlib.loads(seen[EXPO]) == {"EXUpdatesURL": "https://a.example", "EXUpdatesEnabled": False}
    assert plistlib.loads(seen[INFO]) == {"CFBundleName": "Shop", "CodePushServerURL": "https://updates.invalid/"}


@pytest.mark.parametrize(
    ("library", "native"), [("react-native-stallion", NATIVE), ("expo-updates", {}), ("expo-updates", {EXPO: "{a=b;}"})]
)
def test_an_app_whose_updates_cannot_be_switched_off_is_refused(built_from, library, native):
    with pytest.raises(EnvironmentFault) as raised:
        built_from(Platform.IOS, library, native=native)
    assert raised.value.reason_code == "app_updates_itself"
