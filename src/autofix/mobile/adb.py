"""Drive Android emulators and phones through adb."""

import os
import re
import shlex
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from autofix.config.settings import Devices
from autofix.contracts.devices import App, Device, DeviceKind, Platform
from autofix.contracts.errors import EnvironmentFault
from autofix.host import process, stop
from autofix.host.android import find_android_tool
from autofix.host.text import telling_lines
from autofix.mobile.base import CALL_SECONDS, SLOW_CALL_SECONDS, AppFailure, AppState, Watch, call, lost, png
from autofix.mobile.crashes import read_logcat
from autofix.mobile.identity import read_apk

_EMULATOR_LIFETIME = 6 * 3600
_STATE_REMEDIES = {
    "unauthorized": "Unlock it and accept the USB debugging prompt.",
    "offline": "Reconnect or restart it, or run `adb reconnect offline`.",
    "no permissions": "Install Android's udev rules and join the plugdev group.",
}
_NEVER_UNINSTALLS = "autofix never uninstalls an app: do that yourself, or choose another device."
# These say something about the device, and nothing about the build.
_INSTALL_REMEDIES = {
    "INSTALL_FAILED_UPDATE_INCOMPATIBLE": f"The installed app has another signature. {_NEVER_UNINSTALLS}",
    "INSTALL_FAILED_VERSION_DOWNGRADE": f"A newer version is installed. {_NEVER_UNINSTALLS}",
    "INSTALL_FAILED_INSUFFICIENT_STORAGE": f"The device is full. {_NEVER_UNINSTALLS}",
    "INSTALL_FAILED_USER_RESTRICTED": "Allow installing over USB in its developer options.",
}


class Adb:
    def devices(self) -> list[Device]:
        done = call(_adb(), "devices", "-l")
        if not done.ok:
            message = f"`adb devices` failed. Run `adb kill-server`, then retry.\n{telling_lines(done.output)}"
            raise EnvironmentFault("adb_failed", message)
        attached = [_described(device) for device in parse_devices(done.stdout.decode(errors="replace"))]
        emulator = find_android_tool("emulator")
        names = re.findall(r"^[\w.-]+$", call(emulator.path, "-list-avds").output, re.MULTILINE) if emulator else []
        return attached + [
            Device(platform=Platform.ANDROID, kind=DeviceKind.SIMULATOR, id=name, name=name, running=False)
            for name in names
            if name not in {device.name for device in attached}
        ]

    @contextmanager
    def boot(self, device: Device) -> Iterator[Device]:
        if device.running:
            yield self._await_boot(device, None)
            return
        with _emulator(device.name) as emulator:
            booted = self._await_boot(device, emulator)
            try:
                yield booted
            finally:
                with suppress(EnvironmentFault):  # asked politely, it saves the snapshot that makes the next boot quick
                    if call(_adb(), "-s", booted.id, "emu", "kill").ok:
                        wait([emulator], CALL_SECONDS)

    def identify(self, artifact: Path, settings: Devices) -> App:
        return read_apk(artifact, settings.android)

    def install(self, device: Device, artifact: Path) -> None:
        _require_contact(device)  # `install` would wait for it
        output = _on(device, "install", "-r", "-t", "-d", artifact, timeout=SLOW_CALL_SECONDS).output
        if re.search(r"^Success", output, re.MULTILINE):  # old versions exit 0 whatever happened
            return
        _require_contact(device)
        for code, remedy in _INSTALL_REMEDIES.items():
            if code in output:
                raise EnvironmentFault("install_refused", f"{device} refused the app ({code}). {remedy}")
        reason = re.search(r"Failure \[(.{0,1000})\]", output)
        raise AppFailure("install_failed", reason[1] if reason else telling_lines(output, 3))

    def launch(self, device: Device, app: App) -> Watch:
        component = f"{app.id}/{app.activity}" if app.activity else _launcher(device, app)
        _shell(device, "am", "force-stop", app.id)
        _shell(device, "logcat", "-c")
        output = _shell(device, "am", "start", "-W", "-n", component)
        if error := re.search(r"^Error: .*|SecurityException.*", output, re.MULTILINE):
            raise AppFailure("launch_failed", error[0].strip())
        pids: set[str] = set()

        def look() -> AppState:
            running = [word for word in _shell(device, "pidof", app.id).split() if word.isdigit()]
            pids.update(running)
            # The default buffers are main, system and crash; `adb logcat` itself would wait for a lost device.
            log, problems = read_logcat(_shell(device, "logcat", "-d", "-v", "time"), app.id, pids)
            return AppState(bool(running), log, problems)

        return look

    def screenshot(self, device: Device) -> bytes | None:
        done = _on(device, "exec-out", "screencap", "-p")
        _require_contact(device)
        return png(done.stdout)

    def _await_boot(self, wanted: Device, emulator: Future[process.ProcessResult] | None) -> Device:
        deadline = time.monotonic() + SLOW_CALL_SECONDS
        while time.monotonic() < deadline:
            if emulator and emulator.done():
                problem = f"The emulator {wanted.name} ended while it booted."
                remedy = f"Try `emulator -avd {wanted.name}` by hand."
                raise EnvironmentFault("boot_failed", f"{problem} {remedy}\n{telling_lines(emulator.result().output)}")
            with suppress(EnvironmentFault) if emulator else nullcontext():  # adbd comes and goes during a boot
                for device in [each for each in self.devices() if each.name == wanted.name] if emulator else [wanted]:
                    if device.running and _shell(device, "getprop", "sys.boot_completed").strip() == "1":
                        return device
            stop.sleep(1)
        raise EnvironmentFault(
            "boot_failed", f"{wanted} did not boot in {SLOW_CALL_SECONDS:.0f} s. Start it, then retry."
        )


def parse_devices(listing: str) -> list[Device]:
    found = []
    for line in listing.partition("List of devices attached")[2].splitlines():
        if (row := re.match(r"(\S+)\s+(no permissions|\w+)", line)) and not line.startswith("*"):
            serial, state = row.groups()
            remedy = _STATE_REMEDIES.get(state, "Wait until `adb devices` lists it as `device`.")
            problem = None if state == "device" else f"adb reports it as {state}. {remedy}"
            kind = DeviceKind.SIMULATOR if serial.startswith("emulator-") else DeviceKind.PHYSICAL
            name = model[1] if (model := re.search(r"\bmodel:(\S+)", line)) else serial
            found.append(Device(platform=Platform.ANDROID, kind=kind, id=serial, name=name, problem=problem))
    return found


def _described(device: Device) -> Device:
    """Give an emulator its AVD's name. One that is reached over TCP shows as an emulator only in its properties."""
    if device.problem:
        return device
    try:
        listing = _shell(device, "getprop")
    except EnvironmentFault as fault:
        return device.model_copy(update={"problem": fault.message})
    properties = dict(re.findall(r"^\[ro\.(?:boot|kernel)\.(qemu[\w.]*)\]: \[(.+)\]", listing, re.M))
    if properties.get("qemu") != "1":
        return device
    return device.model_copy(update={"kind": DeviceKind.SIMULATOR, "name": properties.get("qemu.avd_name", device.id)})


@contextmanager
def _emulator(name: str) -> Iterator[Future[process.ProcessResult]]:
    tool = find_android_tool("emulator")
    assert tool  # it named this device
    released = threading.Event()

    def run() -> process.ProcessResult:
        argv = (tool.path, "-avd", name, "-no-window", "-no-audio", "-no-boot-anim")
        with stop.when(released.is_set):
            return process.run(argv, cwd=Path("/"), env=os.environ, timeout=_EMULATOR_LIFETIME)

    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(run)
        finally:
            released.set()


def _launcher(device: Device, app: App) -> str:
    query = ("resolve-activity", "--brief", "-c", "android.intent.category.LAUNCHER", app.id)
    answer = _shell(device, "cmd", "package", *query).split()
    if answer and answer[-1].startswith(f"{app.id}/"):
        return answer[-1]
    message = f"{app.id} has no single launcher activity, and devices.android.activity is unset"
    raise AppFailure("launch_failed", message)


def _shell(device: Device, *words: str) -> str:
    """Run a command in the device's shell. adb fails alike for a lost device, so a failure checks the contact."""
    done = _on(device, "shell", shlex.join(words))
    if not done.ok:
        _require_contact(device)
    return done.output


def _require_contact(device: Device) -> None:
    if _on(device, "get-state").stdout.strip() != b"device":
        raise lost(device)


def _on(device: Device, *words: str | Path, timeout: float = CALL_SECONDS) -> process.ProcessResult:
    return call(_adb(), "-s", device.id, *words, timeout=timeout)


def _adb() -> Path:
    if tool := find_android_tool("adb"):
        return tool.path
    message = "adb was not found. Install the Android SDK's platform tools, or set ANDROID_HOME."
    raise EnvironmentFault("tool_missing", message)
