"""Choose a device, and keep it to one job at a time."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from autofix.config.settings import DeviceChoice
from autofix.contracts.devices import Device, DeviceKind, Platform
from autofix.contracts.errors import EnvironmentFault
from autofix.host import locks
from autofix.mobile import DRIVERS
from autofix.mobile.base import lost

_HOW_TO_GET_ONE = {
    Platform.ANDROID: "Create an emulator in Android Studio's Device Manager, or connect a phone.",
    Platform.IOS: "Add a simulator in Xcode; iPhones themselves are not supported.",
}


def choose_device(platforms: Sequence[Platform], wanted: DeviceChoice) -> Device:
    """Choose a device for an app that has these platforms. A running device comes before a stopped one."""
    if wanted.platform and wanted.platform not in platforms:
        message = f"This app has no {wanted.platform} project. Choose --platform {' or '.join(platforms)}."
        raise EnvironmentFault("no_device", message)
    usable, reasons = [], []
    for platform in [wanted.platform] if wanted.platform else platforms:
        try:
            devices = DRIVERS[platform].devices()
        except EnvironmentFault as fault:
            reasons.append(f"{platform}: {fault.message}")
            continue
        problems = {device: _why_unsuitable(device, wanted) for device in devices}
        usable += [device for device, problem in problems.items() if not problem]
        named = [device for device in devices if wanted.id in (device.id, device.name)]
        reasons += [f"{device}: {problems[device]}" for device in (named or devices)[:5]]
        if not devices:
            reasons.append(f"{platform}: There is none. {_HOW_TO_GET_ONE[platform]}")
    if usable:
        return min(usable, key=lambda device: not device.running)
    listed = "".join(f"\n- {reason}" for reason in reasons)
    raise EnvironmentFault(
        "no_device",
        f"No device can run the app.{listed}\nThen run `autofix retry`; with --no-device, it goes on without one.",
    )


@contextmanager
def lease(device: Device, lock_folder: Path) -> Iterator[Device]:
    """Wait until no other job has the device, and boot it."""
    with locks.hold(lock_folder / f"device-{hashlib.sha256(_identity(device).encode()).hexdigest()[:16]}.lock"):
        driver = DRIVERS[device.platform]
        # The job before may have started or stopped it.
        current = next((each for each in driver.devices() if _identity(each) == _identity(device)), None)
        if current is None or current.problem:
            raise lost(device)
        with driver.boot(current) as booted:
            yield booted


def _identity(device: Device) -> str:
    """Return a stable name for the device. An emulator's serial changes from boot to boot."""
    is_emulator = device.platform is Platform.ANDROID and device.kind is DeviceKind.SIMULATOR
    return device.name if is_emulator else device.id


def _why_unsuitable(device: Device, wanted: DeviceChoice) -> str | None:
    if wanted.id and wanted.id not in (device.id, device.name):
        return f"You asked for {wanted.id}."
    if device.problem:
        return device.problem
    if wanted.kind and device.kind is not wanted.kind:
        return f"You asked for a {wanted.kind} device."
    if device.kind is DeviceKind.PHYSICAL and not (wanted.id or wanted.kind):
        return f"A phone is used only when asked for: pass --device-id {device.id}."
    return None
