"""Real git, sandbox, adb and APKs, with stand-ins for Flutter, Maestro and the device."""

import pytest

from autofix.config.settings import Devices, Settings
from autofix.contracts.gates import GateStatus
from autofix.contracts.progress import Progress
from autofix.proof.case import Case
from autofix.proof.judging import run_gates
from tests.support.labs import open_lab, tree_with
from tests.support.mobile import FIXED, FLOW, FLUTTER_APP, android, cart, programs
from tests.support.mobile.apps import screen
from tests.support.repos import Repo

__all__ = ["android", "programs"]
pytestmark = pytest.mark.slow

INTEGRATION_TEST = """
    import 'package:flutter_test/flutter_test.dart';
    import 'package:shop/cart.dart';

    void main() => testWidgets('one item', (tester) async {
      expect(label(1), 'One item');
    });
"""


@pytest.fixture
def judge(programs, tmp_path):
    def judge(change, base=None, gates=("device",), dart=False, **settings):
        programs.flutter(with_dart=dart)
        programs.maestro()
        settings = Settings(**{"devices": Devices(watch_seconds=1), **settings})
        lab = open_lab(Repo(tmp_path / "app", FLUTTER_APP | (base or {})).path, settings)
        results = run_gates(Case(lab, tree_with(lab, change)), gates, Progress())
        return lab, *results

    return judge


@pytest.mark.parametrize(
    ("before", "after", "status", "reason_code", "starts"),
    [
        ("on the device: java-crash", "", GateStatus.PASSED, None, 1),
        ("on the device: flutter-exception", "on the device: flutter-exception", GateStatus.PASSED, None, 2),
        ("on the device: java-crash", "on the device: java-crash", GateStatus.REVIEW, "fails_on_base_too", 2),
        ("", "on the device: red-screen", GateStatus.FAILED, "flutter_exception", 3),
        ("on the device: flutter-second-error", "on the device: red-screen", GateStatus.PASSED, None, 2),
        ("", "on the device: crash-once", GateStatus.REVIEW, "not_repeatable", 3),
        ("on the device: java-crash", "in the build: fail", GateStatus.FAILED, "build_failed", 3),
        ("in the build: fail", "in the build: fail", GateStatus.ERROR, "app_broken", 2),
    ],
)
def test_the_fix_is_blamed_only_for_what_the_base_does_not_do(
    judge, android, before, after, status, reason_code, starts
):
    android().plug_in()
    _, gate = judge(cart(after, FIXED), base=cart(before))
    assert (gate.status, gate.reason_code, len(gate.evidence.device_runs)) == (status, reason_code, starts)


def test_an_integration_test_is_red_and_then_green(judge, android):
    android().plug_in()
    change = cart("", FIXED) | {"integration_test/cart_test.dart": INTEGRATION_TEST}
    lab, red, green, device = judge(change, gates=("red", "green", "device"), dart=True)
    assert {red.status, green.status, device.status} == {GateStatus.PASSED}
    [failed] = red.evidence.tests
    assert (failed.id, failed.failure.line) == ("integration_test/cart_test.dart: one item", 5)
    before, after, _ = device.evidence.device_runs
    assert (before.seen, after.seen) == ("failed", "passed")
    assert (lab.folder / after.screenshot).read_bytes() == screen(change["lib/cart.dart"])


def test_a_flow_that_the_fix_does_not_satisfy_stays_red(judge, android):
    android().plug_in()
    _, red, green = judge(cart("no fix") | FLOW, gates=("red", "green"))
    assert (red.status, green.reason_code) == (GateStatus.PASSED, "still_red")


def test_a_new_flow_that_only_the_fix_fails_is_noticed(judge, android):
    android().plug_in()
    flow = {".maestro/empty.yaml": "appId: ${APP_ID}\n---\n- assertVisible: Empty\n"}
    _, gate = judge({"lib/cart.dart": "String label(int count) => 'Nothing';\n"} | flow, FLOW)
    assert (gate.status, gate.reason_code) == (GateStatus.FAILED, "device_test_fails")
    assert gate.evidence.not_checked == (f"Device tests that the change leaves alone were not run: {min(FLOW)}",)


@pytest.mark.parametrize(
    ("flow", "words"),
    [
        ("appId: com.example.other\n---\n- assertVisible: One item\n", "drives com.example.other"),
        ("appId: ${APP_ID}\n---\n- clearState\n- assertVisible: One item\n", "would erase data"),
        ("appId: ${APP_ID}\n---\n- wave\n", "Parsing Failed"),
    ],
)
def test_a_flow_that_is_unfit_reproduces_nothing(judge, android, flow, words):
    phone = android(avd=None).plug_in()
    devices = Devices(preferred={"id": phone.serial})
    _, red = judge({".maestro/cart.yaml": flow}, gates=("red",), devices=devices)
    assert red.reason_code == "not_a_reproduction"
    assert words in red.message


def test_without_a_device_a_flow_is_left_to_a_person(judge):
    _, red, device = judge(cart("", FIXED) | FLOW, gates=("red", "device"), no_device=True)
    assert {(gate.status, gate.reason_code) for gate in (red, device)} == {(GateStatus.REVIEW, "no_device")}
