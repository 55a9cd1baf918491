"""Detection, and the native builds against stand-ins for Gradle and Xcode."""

import json
import zipfile

import pytest

from autofix.config.settings import AndroidApp, Commands, Devices, IosApp, Settings
from autofix.contracts.devices import Platform
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.roles import Role
from tests.support.labs import open_lab
from tests.support.mobile import HERE, programs
from tests.support.repos import Repo

__all__ = ["programs"]


def manifest(*dependencies, **more):
    return json.dumps({"name": "shop", "dependencies": dict.fromkeys(dependencies, "*"), **more})


LIBRARY = manifest("jest", peerDependencies={"react-native": "*"}, devDependencies={"react-native": "*"})
BARE = {
    "package.json": manifest("react-native", "jest", scripts={"test": "jest"}),
    "App.tsx": "export default () => 'Cart';\n",
    "app.json": '{"name": "Shop"}',
    "android/gradlew": (HERE / "gradlew").read_bytes(),
    "android/settings.gradle": "include ':app'\n",
    "android/app/build.gradle": "// stand-in\n",
    "android/app/src/main/java/Main.kt": "class Main\n",
    "ios/Podfile": "# stand-in\n",
    "ios/Shop.xcodeproj/project.pbxproj": "// stand-in\n",
}


def build(folder, platform, **apps):
    settings = Settings(commands={"react_native": Commands(setup=("node", "--version"))}, devices=Devices(**apps))
    lab = open_lab(Repo(folder / "app", BARE).path, settings)

    def work(checkout):
        app = lab.project.build_app(checkout, platform)
        return app.name, zipfile.ZipFile(app).namelist() if app.is_file() else [path.name for path in app.iterdir()]

    return lab.execute(lab.base.id, work)[0]


@pytest.mark.parametrize(
    ("files", "platforms"),
    [
        (BARE, "android, ios (bare)"),
        (BARE | {"package.json": manifest("react-native", "expo", "jest")}, "android, ios (bare)"),
        ({"package.json": manifest("expo"), "app.config.ts": "export default {};"}, "android, ios (Expo)"),
        ({"package.json": manifest("expo"), "app.json": '{"expo": {"platforms": ["ios", "web"]}}'}, "ios (Expo)"),
        ({"package.json": manifest("react-native", "jest"), "android/gradlew": "a library's"}, None),
        (BARE | {"package.json": LIBRARY}, None),
        (BARE | {"package.json": LIBRARY, ".maestro/cart.yaml": "appId: shop"}, "android, ios (bare)"),
    ],
)
def test_what_kind_of_app_it_is(tmp_path, files, platforms):
    project = open_lab(Repo(tmp_path, files).path).project
    assert (project.name, project.describe().get("platforms")) == ("react-native", platforms)


def test_native_code_and_flows_belong_to_the_app(tmp_path):
    changed = ["App.tsx", "android/app/src/main/java/Main.kt", ".maestro/cart.yaml"]
    project = open_lab(Repo(tmp_path, BARE).path, changed=changed).project
    assert project.name == "react-native"
    assert [project.role(path) for path in changed] == [Role.SOURCE, Role.SOURCE, Role.TEST]


@pytest.mark.slow
def test_the_android_app_holds_its_javascript(programs, tmp_path):
    programs.real("aapt2")
    name, members = build(tmp_path, Platform.ANDROID, android=AndroidApp(flavor="free"))
    assert name == "app-freerelease.apk"
    assert "assets/index.android.bundle" in members


@pytest.mark.slow
def test_the_ios_app_holds_its_javascript(programs, tmp_path):
    programs.xcode()
    name, members = build(tmp_path, Platform.IOS)
    assert name == "Shop.app"
    assert "main.jsbundle" in members


@pytest.mark.slow
@pytest.mark.parametrize(
    ("platform", "app", "reason_code"),
    [
        (Platform.ANDROID, AndroidApp(build_type="debug"), "needs_metro"),
        (Platform.ANDROID, AndroidApp(build_type="inspectable"), "needs_metro"),
        (Platform.ANDROID, AndroidApp(build_type="store"), "app_unsigned"),
        (Platform.IOS, IosApp(configuration="Staging.Debug"), "needs_metro"),
        (Platform.IOS, IosApp(configuration="Develop"), "needs_metro"),
    ],
)
def test_an_app_that_would_ask_metro_or_not_install_is_refused(programs, tmp_path, platform, app, reason_code):
    programs.real("aapt2")
    programs.xcode()
    with pytest.raises(EnvironmentFault) as raised:
        build(tmp_path, platform, **{platform: app})
    assert raised.value.reason_code == reason_code
