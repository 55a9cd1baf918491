"""Stand-ins for what cannot be had on a Linux build machine: Flutter, Xcode, Maestro and devices."""

import os
import shutil
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from tests.support.mobile.android import Android, adb_server, manifest
from tests.support.tools import need

HERE = Path(__file__).parent
RECORDINGS = Path(os.environ.get("AUTOFIX_RECORDINGS") or HERE.parents[3] / "shared/reference/recordings")
BUGGY = "String label(int count) => count == 0 ? 'Empty' : 'Several items';\n"
FIXED = "String label(int count) => ['Empty', 'One item', 'Several items'][count.clamp(0, 2)];\n"
FLUTTER_APP = {
    "pubspec.yaml": """
        name: shop
        environment: {sdk: ^3.0.0}
        dev_dependencies:
          flutter_test: {sdk: flutter}
          integration_test: {sdk: flutter}
    """,
    "android/app/src/main/AndroidManifest.xml": manifest(),
    "ios/Runner.xcodeproj/project.pbxproj": "// stand-in\n",
    "lib/cart.dart": BUGGY,
}
QUICK = {".autofix.yml": "devices: {watch_seconds: 1}\n"}
FLOW = {".maestro/cart.yaml": "appId: ${APP_ID}\n---\n- launchApp\n- assertVisible: One item\n"}


def cart(comment, code=BUGGY):
    return {"lib/cart.dart": f"// {comment}\n{code}"}


def recording(name):
    if not (RECORDINGS / name).is_file():
        pytest.skip("needs the recordings: name their folder in AUTOFIX_RECORDINGS")
    return (RECORDINGS / name).read_text()


class Programs:
    """A folder at the front of PATH."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.monkeypatch = folder, monkeypatch
        (folder / "bin").mkdir()
        monkeypatch.setenv("PATH", f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
        self.real("dirname", "readlink")

    def real(self, *names):
        for name in names:
            (self.folder / "bin" / name).symlink_to(need(name))

    def script(self, name, text):
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def xcrun(self):
        self.script("xcrun", f'exec "{sys.executable}" -S -B "{HERE / "xcrun.py"}" "$@"')

    def xcode(self):
        for name in ("xcodebuild", "pod"):
            shutil.copy(HERE / name, self.folder / "bin")

    def maestro(self):
        shutil.copy(HERE / "maestro", self.folder / "bin")

    def flutter(self, with_dart=False):
        """Without the real Dart SDK inside, it builds apps and runs no test."""
        sdk = shutil.copytree(HERE / "flutter", self.folder / "flutter")
        (sdk / "bin/cache").mkdir()
        dart = sdk / "bin/cache/dart-sdk"
        dart.symlink_to(need("dart").resolve().parents[1]) if with_dart else dart.mkdir()
        (self.folder / "bin/flutter").symlink_to(sdk / "bin/flutter")
        return sdk

    @contextmanager
    def adb(self):
        """Gives a function that makes a stand-in device."""
        self.real("adb", "aapt", "aapt2")
        with adb_server(self.folder / "bin/adb", self.monkeypatch), ExitStack() as devices:
            yield lambda **options: devices.enter_context(closing(Android(**options)))


@pytest.fixture
def programs(own_environment, tmp_path_factory, monkeypatch):
    return Programs(tmp_path_factory.mktemp("programs"), monkeypatch)


@pytest.fixture
def android(programs):
    with programs.adb() as make_device:
        yield make_device
