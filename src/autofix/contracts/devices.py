"""Devices, the apps that are built for them, and what was seen when one ran there."""

from enum import StrEnum

from autofix.contracts.model import Model
from autofix.contracts.runs import Execution, Finding, TestResult

APP_FRAMEWORKS = ("flutter", "react-native")
"""The ecosystems whose projects can be apps."""


class Platform(StrEnum):
    ANDROID = "android"
    IOS = "ios"


class DeviceKind(StrEnum):
    SIMULATOR = "simulator"  # an Android emulator too
    PHYSICAL = "physical"

    @classmethod
    def _missing_(cls, value: object) -> "DeviceKind | None":
        return {"emulator": cls.SIMULATOR, "phone": cls.PHYSICAL}.get(str(value))


class Device(Model):
    platform: Platform
    kind: DeviceKind
    id: str
    """This is an adb serial or a simulator's UDID. A stopped emulator has no serial and goes by its name."""
    name: str
    running: bool = True
    problem: str | None = None
    """This says why the device cannot be used, and how to mend that."""

    def __str__(self) -> str:
        return self.id if self.name == self.id else f"{self.name} ({self.id})"


class App(Model):
    id: str
    """This is the package name or bundle id."""
    activity: str | None = None
    artifact: str
    """This is the file name of the APK or app bundle."""
    sha256: str


class DeviceRun(Model):
    """One tree, built and then started or tested on one device."""

    tree: str
    test: str | None = None
    """This names the Maestro flow or integration test that ran. It is None when the app was only started."""
    device: Device
    build: Execution
    app: App | None = None
    """This is None when the build failed."""
    stayed_up: bool = False
    problems: tuple[Finding, ...] = ()
    results: tuple[TestResult, ...] = ()
    screenshot: str | None = None
    log: str | None = None
    """Both are relative to the job's folder. The log holds this app's lines only."""
    seconds: float = 0.0

    @property
    def seen(self) -> str:
        words = [*(result.outcome for result in self.results), *(problem.code for problem in self.problems)]
        return ", ".join(dict.fromkeys(words)).replace("_", " ") or ("no test ran" if self.test else "stayed up")
