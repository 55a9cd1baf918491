"""Drive iOS Simulators through simctl."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from autofix.config.settings import Devices
from autofix.contracts.devices import App, Device, DeviceKind, Platform
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.runs import Finding
from autofix.host import process, scratch
from autofix.host.text import telling_lines
from autofix.host.tools import require_tool
from autofix.mobile.base import CALL_SECONDS, SLOW_CALL_SECONDS, AppFailure, AppState, Watch, call, lost, png
from autofix.mobile.crashes import read_crash_report, runtime_errors
from autofix.mobile.identity import read_bundle

# What `log show --style compact` puts before a message, and Flutter before what an app prints.
_LOG_PREFIX = re.compile(r"^.*?\[\d+:\w+\] (?:\(\w+\) )?(?:flutter: )?")


class Simctl:
    def devices(self) -> list[Device]:
        done = _simctl("list", "devices", "--json")
        try:
            return parse_devices(done.stdout)
        except (ValueError, KeyError) as error:
            raise EnvironmentFault(
                "simctl_failed",
                f"`xcrun simctl list` failed. Install Xcode and open it once.\n{telling_lines(done.output, 3)}",
            ) from error

    @contextmanager
    def boot(self, device: Device) -> Iterator[Device]:
        started = not device.running and _simctl("boot", device.id, timeout=SLOW_CALL_SECONDS).ok
        try:
            done = _simctl("bootstatus", device.id, "-b", timeout=SLOW_CALL_SECONDS)
            if not done.ok:
                message = f"{device} did not boot. Start it in Simulator.\n{telling_lines(done.output, 3)}"
                raise EnvironmentFault("boot_failed", message)
            yield device.model_copy(update={"running": True})
        finally:
            if started:
                with suppress(EnvironmentFault):
                    _simctl("shutdown", device.id)

    def identify(self, artifact: Path, settings: Devices) -> App:
        return read_bundle(artifact, settings.ios)

    def install(self, device: Device, artifact: Path) -> None:
        done = self._on(device, "install", device.id, artifact, timeout=SLOW_CALL_SECONDS)
        if not done.ok:
            raise AppFailure("install_failed", telling_lines(done.output, 3))

    def launch(self, device: Device, app: App) -> Watch:
        earlier_reports = _crash_reports()
        since = time.time()
        done = self._on(device, "launch", "--terminate-running-process", device.id, app.id)
        if not done.ok:
            raise AppFailure("launch_failed", telling_lines(done.output, 3))
        pids = set(re.findall(rf"{re.escape(app.id)}: (\d+)", done.output))

        def look() -> AppState:
            services = self._spawn(device, "launchctl", "list")
            running = re.findall(rf"^(\d+)\s+\S+\s+UIKitApplication:{re.escape(app.id)}\[", services, re.MULTILINE)
            pids.update(running)
            log = self._log(device, pids, since)
            errors = runtime_errors([_LOG_PREFIX.sub("", line) for line in log])
            problems = [*errors, *_crashes(_crash_reports() - earlier_reports, app, device)]
            return AppState(bool(running), log, list(dict.fromkeys(problems)))

        return look

    def screenshot(self, device: Device) -> bytes | None:
        with scratch.folder() as folder:
            file = folder / "screen.png"
            self._on(device, "io", device.id, "screenshot", file)
            return png(file.read_bytes()) if file.is_file() else None

    def _log(self, device: Device, pids: set[str], since: float) -> list[str]:
        """Read the app's log by process id, since every Flutter app's process is called Runner."""
        predicate = " OR ".join(f"processID == {pid}" for pid in sorted(pids)) or "FALSEPREDICATE"
        period = f"{int(time.time() - since) // 60 + 1}m"
        options = ("--last", period, "--style", "compact", "--predicate", predicate)
        return self._spawn(device, "log", "show", *options).splitlines()

    def _spawn(self, device: Device, *words: str) -> str:
        """Run a command in the simulator. A failure raises, since no output would read as an app gone or error-free."""
        done = _simctl("spawn", device.id, *words)
        if not done.ok:
            raise lost(device)
        return done.stdout.decode(errors="replace")

    def _on(self, device: Device, *words: str | Path, timeout: float = CALL_SECONDS) -> process.ProcessResult:
        done = _simctl(*words, timeout=timeout)
        if not done.ok and not any(each.id == device.id and each.running for each in self.devices()):
            raise lost(device)
        return done


def parse_devices(listing: bytes) -> list[Device]:
    """List the iOS simulators: iPhones before iPads, and newer runtimes first."""
    ranked = []
    for runtime, entries in json.loads(listing)["devices"].items():
        if version := re.search(r"\biOS[ -](\d+)[.-](\d+)", runtime):
            for entry in entries:
                available = entry.get("isAvailable") in (True, "YES")
                reason = entry.get("availabilityError") or "unavailable"
                device = Device(
                    platform=Platform.IOS,
                    kind=DeviceKind.SIMULATOR,
                    id=entry["udid"],
                    name=entry["name"],
                    running=entry["state"] in ("Booted", "Booting"),
                    problem=None if available else f"{reason.rstrip('.')}. Install its runtime in Xcode's settings.",
                )
                ranked.append((("iPhone" not in device.name, -int(version[1]), -int(version[2])), device))
    return [device for _, device in sorted(ranked, key=lambda pair: pair[0])]


def _crash_reports() -> set[Path]:
    return set((Path.home() / "Library/Logs/DiagnosticReports").glob("*.ips"))


def _crashes(reports: set[Path], app: App, device: Device) -> Iterator[Finding]:
    for report in sorted(reports):
        with suppress(OSError):  # macOS moves reports away in its own time
            if crash := read_crash_report(report.read_text(errors="replace"), app.id, device.id):
                yield crash


def _simctl(*words: str | Path, timeout: float = CALL_SECONDS) -> process.ProcessResult:
    xcrun = require_tool("xcrun", "iOS Simulators need a Mac with Xcode.")
    return call(xcrun.path, "simctl", *words, timeout=timeout)
