"""Define what a platform's driver implements, and what all drivers share."""

import os
import shlex
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from autofix.config.settings import Devices
from autofix.contracts.devices import App, Device
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.runs import Failure, FailureKind, Finding, Outcome, TestResult
from autofix.host import process, stop

CALL_SECONDS = 60.0
SLOW_CALL_SECONDS = 300.0  # for a boot or an install
_POLL_SECONDS = 1.0


@dataclass(frozen=True)
class AppState:
    """Whether one app is running, with what it has logged and what has gone wrong since its launch."""

    alive: bool
    log: list[str]
    problems: list[Finding]


Watch = Callable[[], AppState]


class Driver(Protocol):
    """A platform's devices. Each method raises EnvironmentFault, with the remedy, if a tool or device is at fault."""

    def devices(self) -> list[Device]:
        """List all devices, also the stopped and the unusable, the likeliest choice first."""

    def boot(self, device: Device) -> AbstractContextManager[Device]:
        """Yield the device, ready for use. One that had to be started is shut down afterwards."""

    def identify(self, artifact: Path, settings: Devices) -> App: ...

    def install(self, device: Device, artifact: Path) -> None:
        """Replace the app and keep its data, or raise AppFailure."""

    def launch(self, device: Device, app: App) -> Watch:
        """Start the app afresh, or raise AppFailure."""

    def screenshot(self, device: Device) -> bytes | None:
        """Return a PNG of the screen, or None if the device or the app allows none."""


class AppFailure(Exception):
    """A working device would not take or start this build."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.finding = Finding(code=code, message=message)


def call(*argv: str | Path, timeout: float = CALL_SECONDS) -> process.ProcessResult:
    """Run one of the user's device tools as the user would, and away from any project."""
    done = process.run(argv, cwd=Path("/"), env=os.environ, timeout=timeout, limit=64 * 1024 * 1024)
    if done.timed_out:
        command = shlex.join([Path(done.argv[0]).name, *done.argv[1:]])
        message = f"`{command}` gave no answer in {timeout:.0f} s. Restart the device, then retry."
        raise EnvironmentFault("device_timeout", message)
    return done


def lost(device: Device) -> EnvironmentFault:
    return EnvironmentFault("device_lost", f"Lost contact with {device}. Reconnect or restart it, then retry.")


def failed_test(file: str, function: str | None, kind: FailureKind, message: str) -> TestResult:
    failure = Failure(kind=kind, message=message[:500], detail=message, file=file)
    return TestResult(id=file, file=file, function=function, outcome=Outcome.FAILED, failure=failure)


def png(content: bytes) -> bytes | None:
    return content if content.startswith(b"\x89PNG\r\n\x1a\n") else None


def watch_for(look: Watch, seconds: float, until: Callable[[AppState], bool] | None = None) -> AppState:
    """Poll the app until the time is up, it is gone, or `until` holds. Return its last state."""
    deadline = time.monotonic() + seconds
    while (seen := look()).alive:
        if time.monotonic() >= deadline or (until and until(seen)):
            return seen
        stop.sleep(_POLL_SECONDS)
    stop.sleep(_POLL_SECONDS)  # the report of a crash is written after it
    seen = look()
    exited = Finding(code="exited", message="The app's process ended without a crash report.")
    return replace(seen, alive=False, problems=seen.problems or [exited])
