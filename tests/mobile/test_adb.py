"""The real adb client and server and real APKs, with a stand-in for the device."""

import hashlib
import os
import threading
from pathlib import Path

import pytest

from autofix.config.settings import AndroidApp, DeviceChoice, Devices
from autofix.contracts.devices import DeviceKind, Platform
from autofix.contracts.errors import EnvironmentFault
from autofix.mobile.adb import Adb, parse_devices
from autofix.mobile.base import AppFailure, watch_for
from autofix.mobile.choice import choose_device, lease
from tests.support.mobile.android import build_apk
from tests.support.mobile.apps import screen

slow = pytest.mark.slow
adb = Adb()


def choose(**wanted):
    return choose_device([Platform.ANDROID], DeviceChoice(**wanted))


def start(device, apk):
    adb.install(device, apk)
    return watch_for(adb.launch(device, adb.identify(apk, Devices())), 0)


def fault_of(call, *args, **options):
    with pytest.raises(EnvironmentFault) as raised:
        call(*args, **options)
    return raised.value


def test_states_in_a_listing():
    devices = parse_devices(
        "* daemon not running; starting now at tcp:5037\n* daemon started successfully\nList of devices attached\n"
        "emulator-5554          device product:sdk model:sdk_gphone64 device:emu64 transport_id:1\n"
        "R58M1                  offline usb:1-1 transport_id:2\n"
        "R58M2                  no permissions (user in plugdev group); see [the docs] usb:1-2\n\n"
    )
    assert [(device.id, device.kind) for device in devices] == [
        ("emulator-5554", DeviceKind.SIMULATOR),
        ("R58M1", DeviceKind.PHYSICAL),
        ("R58M2", DeviceKind.PHYSICAL),
    ]
    assert devices[0].problem is None
    assert "adb reconnect offline" in devices[1].problem
    assert "udev" in devices[2].problem


def test_without_the_tools_both_platforms_say_what_to_install():
    fault = fault_of(choose_device, list(Platform), DeviceChoice())
    assert fault.reason_code == "no_device"
    assert all(words in fault.message for words in ("ANDROID_HOME", "Xcode", "--no-device"))


@slow
def test_identity_comes_from_the_apk(programs, tmp_path):
    programs.real("aapt", "aapt2")
    apk = build_apk(tmp_path / "one")
    app = adb.identify(apk, Devices())
    assert (app.id, app.activity) == ("com.example.shop", "com.example.shop.MainActivity")
    assert app.sha256 == hashlib.sha256(apk.read_bytes()).hexdigest()
    stale = Devices(android=AndroidApp(package_name="com.example.old"))
    assert fault_of(adb.identify, apk, stale).reason_code == "app_identity_mismatch"

    two = build_apk(tmp_path / "two", activities=["org.shop.MainActivity", "org.shop.Debug"])
    assert "devices.android.activity" in fault_of(adb.identify, two, Devices()).message
    assert adb.identify(two, Devices(android=AndroidApp(activity=".MainActivity"))).activity == "org.shop.MainActivity"


@slow
def test_a_phone_is_used_only_when_asked_for(android):
    phone = android(avd=None).plug_in()
    assert f"--device-id {phone.serial}" in fault_of(choose).message
    assert choose(kind="physical").id == choose(id=phone.serial).id == phone.serial
    emulator = android().plug_in()
    assert choose().id == choose(id="Pixel_9").id == emulator.serial
    assert "You asked for Pixel_1" in fault_of(choose, id="Pixel_1").message
    assert set(phone.commands) == {"getprop"}


@slow
def test_an_unauthorised_phone_is_refused_with_the_remedy(android):
    phone = android(avd=None, authorized=False).plug_in()
    assert "accept the USB debugging prompt" in fault_of(choose, id=phone.serial).message


@slow
def test_a_healthy_app_among_crashing_neighbours(android, tmp_path):
    android().plug_in()
    device = choose()
    seen = start(device, build_apk(tmp_path, "fine"))
    assert (seen.alive, seen.problems) == (True, [])
    assert seen.log
    assert not [line for line in seen.log if "other" in line]
    assert adb.screenshot(device) == screen("fine")


@slow
def test_crashes_are_seen(android, tmp_path):
    android().plug_in()
    device = choose()
    for symptom, code, alive in [("java-crash", "java_crash", False), ("anr", "anr", True), ("exit", "exited", False)]:
        seen = start(device, build_apk(tmp_path / symptom, f"on the device: {symptom}"))
        assert (seen.alive, [problem.code for problem in seen.problems]) == (alive, [code])


@slow
def test_a_refused_app_is_told_from_a_refusing_device(android, tmp_path):
    stand_in = android().plug_in()
    device = choose()
    with pytest.raises(AppFailure, match="MANIFEST_MALFORMED"):
        start(device, build_apk(tmp_path / "bad", "on the device: bad-manifest"))
    with pytest.raises(AppFailure, match="does not exist"):
        start(device, build_apk(tmp_path / "renamed", activities=[".Renamed"]))
    stand_in.install_error = "INSTALL_FAILED_UPDATE_INCOMPATIBLE"
    assert "never uninstalls" in fault_of(start, device, build_apk(tmp_path / "good")).message
    assert not [command for command in stand_in.commands if "uninstall" in command or "pm clear" in command]


@slow
@pytest.mark.parametrize("command", ["cmd package install", "am start", "pidof", "logcat -d"])
def test_a_lost_device_never_reads_as_a_crash(android, tmp_path, command):
    stand_in = android().plug_in()
    device = choose()
    stand_in.lose_at = command
    assert fault_of(start, device, build_apk(tmp_path)).reason_code == "device_lost"


@slow
def test_a_stopped_emulator_is_booted_and_ended(android, programs, home, tmp_path):
    stand_in = android()
    boot = f"echo $$ > {tmp_path}/pid; adb connect {stand_in.serial}; exec sleep 600"
    programs.script("emulator", f'[ "$1" = -list-avds ] && echo "INFO | noise" && echo Pixel_9 && exit\n{boot}')
    stopped = choose()
    assert (stopped.name, stopped.running) == ("Pixel_9", False)
    with lease(stopped, home.locks) as device:
        assert device.id == stand_in.serial
        pid = int(Path(tmp_path, "pid").read_text())
        os.kill(pid, 0)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


@slow
def test_an_emulator_that_cannot_boot_says_why(android, programs, home):
    programs.script("emulator", '[ "$1" = -list-avds ] && echo Pixel_9 && exit\necho "ERROR | needs KVM"; exit 1')
    with pytest.raises(EnvironmentFault, match="needs KVM"), lease(choose(), home.locks):
        pass


@slow
def test_one_job_has_a_device_at_a_time(android, home):
    android().plug_in()
    device, entered = choose(), threading.Event()

    def second_job():
        with lease(device, home.locks):
            entered.set()

    second = threading.Thread(target=second_job)
    with lease(device, home.locks):
        second.start()
        assert not entered.wait(2)
    second.join(60)
    assert entered.is_set()
