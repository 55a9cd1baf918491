"""A project that is also an app."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from autofix.checkout import SandboxedCheckout
from autofix.contracts.devices import Platform
from autofix.contracts.roles import Role
from autofix.contracts.runs import TestResult
from autofix.mobile import maestro_files


@runtime_checkable
class MobileProject(Protocol):
    platforms: tuple[Platform, ...]
    """Empty for a library."""

    def build_app(self, checkout: SandboxedCheckout, platform: Platform) -> Path:
        """An APK or a Simulator app that holds all its code. Raises BuildFailure."""


class EmbeddedTest(Protocol):
    """A test that is built into the app, runs when that starts, and reports through the device's log."""

    def build(self, checkout: SandboxedCheckout, platform: Platform, mark: str) -> Path:
        """`mark` starts its lines in the log. Raises BuildFailure."""

    def unbuilt(self, output: str) -> TestResult:
        """What a failed build says about the test."""

    def poses(self, log: Sequence[str], mark: str) -> int:
        """How often it has held the screen still for a screenshot."""

    def results(self, log: Sequence[str], mark: str) -> list[TestResult] | None:
        """None until it has finished."""


@runtime_checkable
class EmbedsTests(Protocol):
    def embedded_test(self, path: str) -> EmbeddedTest | None:
        """The test in this file, if it is of that kind."""


def is_app(project: object) -> bool:
    return isinstance(project, MobileProject) and bool(project.platforms)


def embedded_test(project: object, path: str) -> EmbeddedTest | None:
    return project.embedded_test(path) if isinstance(project, EmbedsTests) else None


def runs_on_device(project: object, path: str) -> bool:
    return is_app(project) and (maestro_files.role(path) is Role.TEST or embedded_test(project, path) is not None)


class BuildFailure(Exception):
    """The build ran and gave no app. Its argument is the output."""
