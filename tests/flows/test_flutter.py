"""Whole jobs with real git, sandbox, adb and Dart. Flutter, Maestro, xcrun and the devices are stand-ins."""

import re
from base64 import b64decode
from pathlib import Path

import pytest

from tests.support.mobile import FIXED, FLOW, FLUTTER_APP, QUICK, android, cart, programs
from tests.support.mobile.apps import screen
from tests.support.mobile.jobs import developer, fix, gates_of
from tests.support.repos import Repo

__all__ = ["android", "developer", "programs"]
pytestmark = pytest.mark.slow

FIX = cart("mended", FIXED)
WIDGET_TEST = {
    "test/cart_test.dart": """
        import 'package:flutter_test/flutter_test.dart';
        import 'package:shop/cart.dart';

        void main() => testWidgets('one item', (tester) async => expect(label(1), 'One item'));
    """
}


@pytest.fixture
def user(developer, tmp_path):
    return developer(Repo(tmp_path / "app", FLUTTER_APP | QUICK))


def status_of(user, answer):
    return user.ask("status", "--job", answer["jobId"])


def test_a_crash_on_the_simulator_goes_back_to_the_agent(user, programs):
    programs.flutter(with_dart=True)
    programs.xcrun()
    answer = fix(user, WIDGET_TEST, cart("on the device: native-crash", FIXED), FIX, options=["--platform", "ios"])
    assert answer.get("verdict") == "tested", answer
    assert "// mended" in user.repo.git("show", f"{answer['branch']}:lib/cart.dart")
    status = status_of(user, answer)
    assert gates_of(status)["checks"]["message"] == "Nothing new from analyze"
    [run] = status["deviceRuns"]
    assert (run["device"]["name"], run["app"]["id"], run["stayedUp"]) == ("iPhone 17", "com.example.shop", True)


def test_a_flow_is_red_then_green_and_the_report_shows_both_screens(user, programs, android):
    programs.flutter()
    programs.maestro()
    android().plug_in()
    answer = fix(user, FLOW, FIX)
    assert answer.get("verdict") == "tested", answer
    report = Path(answer["reportPath"])
    pair = re.search(r'\| <img src="(.+?)".*\| <img src="(.+?)"', report.with_suffix(".md").read_text()).groups()
    screens = [(report.parent / name).read_bytes() for name in pair]
    assert screens == [b64decode(text) for text in re.findall('image/png;base64,(.+?)"', report.read_text())[:2]]
    assert screens == [screen(files["lib/cart.dart"]) for files in (FLUTTER_APP, FIX)]
    assert not (report.parent / "apps").exists()


@pytest.mark.parametrize(
    ("symptom", "reason_code"), [("java-crash", "java_crash"), ("anr", "anr"), ("bad-manifest", "install_failed")]
)
def test_a_branch_that_breaks_the_app_is_rejected(user, programs, android, symptom, reason_code):
    programs.flutter()
    android().plug_in()
    user.repo.git("switch", "--quiet", "--create", "change")
    user.repo.commit(cart(f"on the device: {symptom}", FIXED))
    answer = user.ask("verify", "--base", "main")
    assert (answer["verdict"], gates_of(answer)["device"]["reasonCode"]) == ("rejected", reason_code)


def test_a_job_waits_for_a_device_survives_its_loss_and_can_go_on_without(user, programs, android):
    programs.flutter()
    answer = fix(user, {}, FIX, options=["--no-test"])
    assert (answer["stage"], answer["reasonCode"], answer["recoverable"]) == ("device_verification", "no_device", True)
    android().plug_in().lose_at = "pidof"
    assert user.ask("retry", "--job", answer["jobId"])["reasonCode"] == "device_lost"
    assert user.ask("retry", "--job", answer["jobId"], "--no-device")["verdict"] == "needs_review"
    assert gates_of(status_of(user, answer))["device"]["reasonCode"] == "no_device"
