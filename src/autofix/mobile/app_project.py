"""Define a project that also builds an app, and tell which of its tests need a device."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Protocol, runtime_checkable

from autofix.checkout import SandboxedCheckout
from autofix.contracts.devices import Platform
from autofix.contracts.roles import Role
from autofix.contracts.runs import TestResult

_MAESTRO_FOLDERS = {".maestro", "maestro"}


@runtime_checkable
class MobileProject(Protocol):
    platforms: tuple[Platform, ...]
    """A library has none."""

    def build_app(self, checkout: SandboxedCheckout, platform: Platform) -> Path:
        """Build an APK or a Simulator app that holds all its code, or raise BuildFailure."""


class EmbeddedTest(Protocol):
    """This test is built into the app, runs when the app starts, and reports through the device's log."""

    def build(self, checkout: SandboxedCheckout, platform: Platform, mark: str) -> Path:
        """Build the app with the test in it, or raise BuildFailure. Its lines in the log will start with `mark`."""

    def unbuilt(self, output: str) -> TestResult:
        """Turn the output of a failed build into the test's result."""

    def screenshot_pauses(self, log: Sequence[str], mark: str) -> int:
        """Count how often the test has paused for a screenshot."""

    def results(self, log: Sequence[str], mark: str) -> list[TestResult] | None:
        """Read the results from the log, or return None if the test has not finished."""


@runtime_checkable
class EmbedsTests(Protocol):
    def embedded_test(self, path: str) -> EmbeddedTest | None:
        """Return the embedded test in this file, if it holds one."""


def is_app(project: object) -> bool:
    return isinstance(project, MobileProject) and bool(project.platforms)


def embedded_test(project: object, path: str) -> EmbeddedTest | None:
    return project.embedded_test(path) if isinstance(project, EmbedsTests) else None


def maestro_role(path: str) -> Role | None:
    """Return the role of a Maestro file. Maestro runs only a folder's top files; deeper ones serve `runFlow`."""
    file = PurePosixPath(path)
    if _MAESTRO_FOLDERS.isdisjoint(file.parts[:-1]) or file.suffix not in (".yaml", ".yml", ".js"):
        return None
    is_flow = file.parent.name in (*_MAESTRO_FOLDERS, "flows") and file.suffix != ".js" and file.stem != "config"
    return Role.TEST if is_flow else Role.SUPPORT


def runs_on_device(project: object, path: str) -> bool:
    return is_app(project) and (maestro_role(path) is Role.TEST or embedded_test(project, path) is not None)


class BuildFailure(Exception):
    """The build ran but produced no app. The argument is its output."""
