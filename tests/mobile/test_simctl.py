"""Recorded listings, and a stand-in for xcrun."""

import plistlib

import pytest

from autofix.config.settings import DeviceChoice, Devices
from autofix.contracts.devices import Platform
from autofix.contracts.errors import EnvironmentFault
from autofix.mobile.base import AppFailure, watch_for
from autofix.mobile.choice import choose_device, lease
from autofix.mobile.simctl import Simctl, parse_devices
from tests.support.mobile import recording
from tests.support.mobile.apps import screen

simctl = Simctl()


@pytest.fixture
def simulator(programs):
    programs.xcrun()
    return choose_device(list(Platform), DeviceChoice())


def start(device, folder, code):
    bundle = folder / "Runner.app"
    bundle.mkdir(exist_ok=True)
    (bundle / "Info.plist").write_bytes(
        plistlib.dumps({"CFBundleIdentifier": "com.example.shop"}, fmt=plistlib.FMT_BINARY)
    )
    (bundle / "code.txt").write_text(code)
    app = simctl.identify(bundle, Devices())
    simctl.install(device, bundle)
    return app, watch_for(simctl.launch(device, app), 0)


@pytest.mark.parametrize("name", ["simctl-simple.json", "simctl-with-unavailable.json"])
def test_recorded_listings(name):
    devices = parse_devices(recording(name).encode())
    assert devices[0].name.startswith("iPhone")
    assert not [device for device in devices if "Apple TV" in device.name or "Watch" in device.name]
    assert any(device.problem is None and not device.running for device in devices)
    assert any(device.problem for device in devices) == ("unavailable" in name)


@pytest.mark.slow
def test_a_simulator_is_booted_used_and_shut_down(simulator, home, tmp_path):
    assert not simulator.running
    with lease(simulator, home.locks) as device:
        first, seen = start(device, tmp_path, "fine")
        assert (first.id, seen.alive, seen.problems) == ("com.example.shop", True, [])
        assert simctl.screenshot(device) == screen("fine")

        second, seen = start(device, tmp_path, "on the device: flutter-exception")
        assert (seen.alive, [problem.code for problem in seen.problems]) == (True, ["flutter_exception"])
        assert second.sha256 != first.sha256

        _, seen = start(device, tmp_path, "on the device: native-crash")
        assert (seen.alive, [problem.message for problem in seen.problems]) == (False, ["EXC_BAD_ACCESS"])
        with pytest.raises(AppFailure, match="Missing bundle ID"):
            start(device, tmp_path, "on the device: bad-manifest")
    assert not simctl.devices()[0].running


@pytest.mark.slow
def test_a_simulator_that_shuts_down_is_lost(simulator, home, tmp_path):
    with lease(simulator, home.locks) as device, pytest.raises(EnvironmentFault, match="Lost contact"):
        start(device, tmp_path, "on the device: shut-down")
