"""These are the interfaces that an ecosystem implements."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath
from pkgutil import resolve_name
from typing import Protocol

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Settings
from autofix.contracts.roles import Role
from autofix.contracts.runs import CheckReport, TestRef, TestReport
from autofix.host.tree import Tree


@dataclass(frozen=True)
class TestRequest:
    only: tuple[TestRef, ...] | None
    """None asks for the whole suite. A runner may report more than was asked, and leaves out what does not exist."""
    timeout: float
    test_timeout: float
    """This limits one test, where the runner can enforce that."""
    skip: tuple[TestRef, ...] = ()
    """These tests hang, so the runner leaves them out if it can, if need be with the rest of their file."""
    list_only: bool = False
    """Report each test as skipped, without running it. This is asked only of a project that `can_list_tests`."""
    most_slow_failures: int | None = None
    """The runner may stop after so many tests have failed slowly, as they do when they wait for a missing service."""


@dataclass(frozen=True)
class TestFileEdit:
    """The test functions of an edited file, by the names that their results have."""

    added: list[str]
    altered: list[str]
    """These are edited or dropped."""
    unchanged: list[str]


class Project(Protocol):
    """A project as its base commit declares it: no command or runner setting comes from the candidate.

    Paths are relative to the top of the tree, also when the project lies in a folder of it.
    """

    name: str
    root: str
    leftovers: tuple[str, ...]
    """These gitignore patterns match the files that its tools leave behind."""

    def describe(self) -> dict[str, str]:
        """Return what was detected, for people to read: {"runner": "pytest", "dependencies": "uv.lock"}."""

    def role(self, path: str) -> Role: ...

    def test_part(self, path: str, before: bytes | None, after: bytes | None) -> bytes | None:
        """Return `before` with the tests of `after` for a source file with tests inside, and otherwise None."""
        return None

    def test_file_edit(self, path: str, before: bytes, after: bytes) -> TestFileEdit | None:
        """Say which functions an edit of a test file affects, so that only they run. None means that it may be any."""
        return None

    def environment_inputs(self, tree: Tree) -> list[str]:
        """List the manifests that decide what `set_up` installs. `kit.file_reads` observes what else it reads."""

    def toolchain(self) -> object:
        """Return a value that changes when one of the user's programs that `set_up` uses is replaced or upgraded."""

    def dependencies(self, tree: Tree) -> object:
        """Return what the tree asks to have installed, in a form that compares with another tree's."""

    def matrix_cells(self, made: datetime) -> list[str]:
        """Name the other combinations of versions that the project tests with, the likeliest to differ first."""
        return []

    def with_own_command(self) -> "Project | None":
        """Return this project as run by its own test command, for when the known runner cannot run its tests."""
        return None

    def has_unlocked_versions(self) -> bool:
        """Tell whether no lock file fixes the versions, and `set_up` obeys `checkout.variant.as_of`."""
        return False

    def set_up(self, checkout: SandboxedCheckout) -> None:
        """Install dependencies, with the network, and fill in `checkout.environment`, or raise EnvironmentFault."""

    def can_list_tests(self) -> bool:
        """Tell whether `run_tests` obeys `TestRequest.list_only`."""
        return False

    def isolates_test_files(self) -> bool:
        """Tell whether each test file has its own process or its own modules, so that it cannot patch another's."""
        return False

    def run_tests(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport:
        """Run offline, with fail-fast off. Whatever the code under test does is reported, never raised."""

    def run_checks(self, checkout: SandboxedCheckout, changed: Sequence[str]) -> list[CheckReport]:
        """Run the linters, type checkers and builds that the project itself declares."""

    def format(self, checkout: SandboxedCheckout, paths: Sequence[str]) -> None:
        """Run the project's own formatters, if it has any, on these files."""


@dataclass
class LocalPackage:
    """One of the repository's own packages, and the others that it depends on."""

    ecosystem: str
    manifest: str
    name: str = ""
    needs_names: set[str] = field(default_factory=set)
    """These count only among the packages of one workspace: elsewhere a name stands for a released copy."""
    needs_paths: list[str] = field(default_factory=list)
    """These are relative to the package's folder."""
    workspace: str | None = None
    """The top folder of the workspace that it is in."""
    declares_tests: bool = False
    """It may have tests that no file's name shows."""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.manifest) or "."

    def needs(self, other: "LocalPackage") -> bool:
        if self.workspace and other.name in self.needs_names:
            return (self.ecosystem, self.workspace) == (other.ecosystem, other.workspace)
        return any(posixpath.normpath(f"{self.folder}/{path}") == other.folder for path in self.needs_paths)


def nearest_folder(manifest: str, matches: Callable[[PurePosixPath], bool]) -> str | None:
    return next((str(folder) for folder in PurePosixPath(manifest).parents if matches(folder)), None)


@dataclass(frozen=True)
class Ecosystem:
    """What the rest of autofix knows about an ecosystem before it has a project."""

    detector: str
    """The import string of the function that does the work of `detect`. Other ecosystems' jobs do not load it."""
    manifests: str
    """A regular expression for the names of the files that mark a folder as a possible project."""
    source_suffixes: tuple[str, ...]
    """The endings of the files that its tests can run. They tell apart projects that share a folder."""
    package_readers: dict[str, Callable[[Tree, str], LocalPackage]] = field(default_factory=dict)
    """How to read each manifest, by file name. Where a folder has several, the first stands for the package."""
    login_files: tuple[str, ...] = ()
    """The files in the user's home in which its package manager looks for credentials."""
    login_variables: str = "(?!)"
    """A regular expression that matches the start of `NAME=value` if that variable holds such credentials."""
    needs_manifest: bool = True
    """Whether only a folder with one of the `manifests` can be a project."""

    def detect(self, base: Tree, folder: str, settings: Settings) -> Project | None:
        """Return this ecosystem's project in a folder of the base tree ("." for the top), if there is one."""
        project: Project | None = resolve_name(self.detector)(base, folder, settings)
        return project
