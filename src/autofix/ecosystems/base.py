"""The seam between autofix and a language's tools."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Settings
from autofix.contracts.roles import Role
from autofix.contracts.runs import CheckReport, TestRef, TestReport
from autofix.host.tree import Tree


@dataclass(frozen=True)
class TestRequest:
    only: tuple[TestRef, ...] | None
    """None is the whole suite. A runner may report more than was asked for; what does not exist is left out."""
    timeout: float
    test_timeout: float
    """For one test, where the runner can tell."""


class Project(Protocol):
    """A project as its base commit declares it: no command or runner setting comes from the candidate.

    Paths are relative to the top of the tree, also when the project lies in a folder of it.
    """

    name: str
    root: str
    litter: tuple[str, ...]
    """Gitignore patterns for what its tools leave behind."""

    def describe(self) -> dict[str, str]:
        """What was detected, for people: {"runner": "pytest", "dependencies": "uv.lock"}."""

    def role(self, path: str) -> Role: ...

    def test_part(self, path: str, before: bytes | None, after: bytes | None) -> bytes | None:
        """For a source file with tests inside: `before` with the tests of `after`. Otherwise None."""

    def environment_inputs(self, tree: Tree) -> list[str]:
        """The manifests that decide what `set_up` installs. What else it reads is observed: see `reads`."""

    def toolchain(self) -> object:
        """A value that changes when one of the user's programs that `set_up` uses is replaced or upgraded."""

    def dependencies(self, tree: Tree) -> object:
        """What the tree asks to have installed, to compare with another tree's."""

    def set_up(self, checkout: SandboxedCheckout) -> None:
        """Install dependencies, with the network, and fill in `site.environment`. Raises EnvironmentFault."""

    def run_tests(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport:
        """Run offline, with fail-fast off. Whatever the code under test does is reported, never raised."""

    def run_checks(self, checkout: SandboxedCheckout, changed: Sequence[str]) -> list[CheckReport]:
        """The linters, type checkers and builds that the project itself declares."""

    def format(self, checkout: SandboxedCheckout, paths: Sequence[str]) -> None:
        """Run the project's own formatters, if it has any, on these files."""


Detector = Callable[[Tree, str, Settings], Project | None]
"""Given the base tree and a folder in it ("." for the top): the project there, if it is of this ecosystem."""
