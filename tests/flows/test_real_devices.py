"""Real SDKs and the device that AUTOFIX_TEST_DEVICE names. Only the agent is a script."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.mobile import BUGGY, FIXED, FLOW, programs
from tests.support.mobile.jobs import LABEL_FIX, developer, fix, react_native_app
from tests.support.repos import Repo
from tests.support.tools import USER_HOME, USER_PATH, need

__all__ = ["developer", "programs"]
DEVICE = os.environ.get("AUTOFIX_TEST_DEVICE")
pytestmark = [pytest.mark.device, pytest.mark.skipif(not DEVICE, reason="name a device in AUTOFIX_TEST_DEVICE")]

PROGRAMS = ("flutter", "maestro", "adb", "emulator", "pod", "bundle", "ruby")
SDKS = {
    "ANDROID_USER_HOME": str(USER_HOME / ".android"),
    "ANDROID_AVD_HOME": str(USER_HOME / ".android/avd"),
    "ANDROID_HOME": str(USER_HOME / ("Library/Android/sdk" if sys.platform == "darwin" else "Android/Sdk")),
    **{name: value for name, value in os.environ.items() if name.startswith(("ANDROID_", "JAVA_HOME", "DEVELOPER_"))},
}
MAIN = """
    import 'package:flutter/material.dart';
    import 'package:shop/cart.dart';

    void main() => runApp(MaterialApp(home: Scaffold(body: Center(child: Text(label(1))))));
"""
INTEGRATION_TEST = """
    import 'package:flutter_test/flutter_test.dart';
    import 'package:shop/main.dart' as app;

    void main() {
      testWidgets('one item', (tester) async {
        app.main();
        await tester.pumpAndSettle();
        expect(find.text('One item'), findsOneWidget);
      });
    }
"""


@pytest.fixture(autouse=True)
def real_sdks(programs, monkeypatch):
    programs.real(*(name for name in PROGRAMS if shutil.which(name, path=USER_PATH)))
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/bin:/bin:/usr/sbin")
    for name, value in SDKS.items():
        monkeypatch.setenv(name, value)


def assert_red_then_green(user, test, repair):
    answer = fix(user, test, repair, options=["--device-id", DEVICE])
    assert answer.get("verdict") == "tested", answer
    before, after, started = user.ask("status", "--job", answer["jobId"])["deviceRuns"]
    assert [run["results"][0]["outcome"] for run in (before, after)] == ["failed", "passed"]
    assert len({None, before["screenshot"], after["screenshot"]}) == 3
    assert started["stayedUp"]


def test_a_flutter_app_with_an_integration_test(developer, tmp_path):
    flutter, app = need("flutter"), tmp_path / "shop"
    subprocess.run([flutter, "create", "--empty", "--org=dev.autofix.test", "--platforms=android,ios", app], check=True)
    subprocess.run([flutter, "pub", "add", "dev:integration_test:{sdk: flutter}"], cwd=app, check=True)
    repo = Repo(app, {"lib/main.dart": MAIN, "lib/cart.dart": BUGGY})
    assert_red_then_green(
        developer(repo), {"integration_test/cart_test.dart": INTEGRATION_TEST}, {"lib/cart.dart": FIXED}
    )


def test_a_react_native_app_with_a_maestro_flow(developer, tmp_path):
    need("maestro")
    assert_red_then_green(developer(react_native_app(tmp_path)), FLOW, LABEL_FIX)
