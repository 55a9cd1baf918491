"""App builds in the real sandbox. `flutter` is a stand-in, which names its sources."""

import zipfile

import pytest

from autofix.config.settings import AndroidApp, Devices, Settings
from autofix.contracts.devices import Platform
from autofix.ecosystems.flutter.sdk import mirrors
from autofix.mobile.crashes import runtime_errors
from autofix.mobile.toolchains import android_user_home
from tests.support.labs import open_lab
from tests.support.mobile import FLUTTER_APP, cart, programs
from tests.support.repos import Repo
from tests.support.tools import need

__all__ = ["programs"]


@pytest.fixture
def lab_of(programs, tmp_path):
    need("aapt")
    programs.flutter()
    return lambda files, settings=None: open_lab(Repo(tmp_path / "app", FLUTTER_APP | files).path, settings)


def built(lab, platform, name):
    """Build the app, and return one of the files in it."""

    def build(checkout):
        android_user_home(checkout).mkdir()
        app = lab.project.build_app(checkout, platform)
        file = (app if app.is_dir() else zipfile.Path(app, "assets/")) / name
        return file.read_text(encoding="utf-8") if file.exists() else ""

    return lab.execute(lab.base.id, build)[0]


@pytest.mark.slow
def test_a_red_screen_reaches_the_log(lab_of):
    """By Flutter's widget_inspector.dart and flutter#106169, a debug build sends the error to the VM service."""
    lab = lab_of(cart("on the device: red-screen"))
    for platform in Platform:
        log = built(lab, platform, "prints.txt").splitlines()
        assert [problem.code for problem in runtime_errors(log)] == ["flutter_exception"]


@pytest.mark.slow
def test_a_release_build_with_integration_test_from_the_users_mirrors(lab_of, monkeypatch):
    """The variables are those of Flutter's "Using Flutter in China". flutter#169336 has the fault of `--no-pub`."""
    monkeypatch.setenv("PUB_HOSTED_URL", "https://pub.example")
    monkeypatch.setenv("FLUTTER_STORAGE_BASE_URL", "https://storage.example")
    lab = lab_of({}, Settings(devices=Devices(android=AndroidApp(build_type="release"))))

    assert built(lab, Platform.ANDROID, "engine-source.txt") == "https://storage.example\n"
    used, _ = lab.execute(lab.base.id, lambda checkout: checkout.read(".dart_tool/package-source.txt"))
    assert used == b"https://pub.example\n"


def test_a_mirrors_login_is_not_stored(monkeypatch):
    monkeypatch.setenv("PUB_HOSTED_URL", "https://pub.example")
    monkeypatch.setenv("FLUTTER_STORAGE_BASE_URL", "https://me:secret@storage.example")
    assert mirrors() == {"PUB_HOSTED_URL": "https://pub.example"}
