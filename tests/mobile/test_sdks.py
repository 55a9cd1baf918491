import pytest

from autofix.config.settings import DeviceChoice
from autofix.contracts.errors import EnvironmentFault
from autofix.mobile.sdks import tool_checks
from tests.support.mobile import FLUTTER_APP
from tests.support.repos import Repo


def test_a_project_without_an_app_is_asked_nothing(tmp_path):
    Repo(tmp_path, {"package.json": '{"keywords": ["react-native"]}', "tool/pubspec.yaml": "name: tool\n"})
    assert tool_checks(tmp_path, DeviceChoice()) == {}


def test_an_app_deep_in_a_repository_is_asked_about_its_platform(programs, tmp_path):
    Repo(tmp_path, {"apps/shop/package.json": '{"dependencies": {"expo": "*"}}'})
    programs.xcrun()
    programs.script("xcodebuild", "echo 'Xcode 26.0'")
    programs.script("pod", "echo 'cannot load such file'; exit 1")
    asked = tool_checks(tmp_path, DeviceChoice(platform="ios"))
    assert list(asked) == ["node", "xcode", "cocoapods", "maestro", "device"]
    assert asked["xcode"]() == "Xcode 26.0"
    assert asked["device"]().startswith("iPhone 17")
    with pytest.raises(EnvironmentFault, match="cannot load such file"):
        asked["cocoapods"]()


def test_the_android_sdk_must_have_its_tools(tmp_path, monkeypatch):
    Repo(tmp_path, FLUTTER_APP)
    ask = tool_checks(tmp_path, DeviceChoice(platform="android"))["android sdk"]
    with pytest.raises(EnvironmentFault, match="ANDROID_HOME"):
        ask()
    monkeypatch.setenv("ANDROID_HOME", str(tmp_path / "sdk"))
    for tool, lacking in (("platform-tools/adb", "adb and aapt2"), ("build-tools/36.0.0/aapt2", "aapt2")):
        (tmp_path / "sdk" / tool).parent.mkdir(parents=True)
        with pytest.raises(EnvironmentFault, match=f"lacks {lacking}"):
            ask()
        (tmp_path / "sdk" / tool).touch()
    assert ask() == str(tmp_path / "sdk")


def test_doctor_names_what_an_app_lacks(user):
    user.repo.commit(FLUTTER_APP)
    checks = {check["name"]: check for check in user.ask("doctor")["checks"]}
    assert (checks["flutter"]["status"], checks["device"]["status"]) == ("problem", "warning")
    assert "ANDROID_HOME" in checks["device"]["message"]
