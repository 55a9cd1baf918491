"""Treat several projects of one repository as one, so that a proof covers all that a change can break."""

import json
import posixpath
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import cast

from autofix.checkout import Environment, SandboxedCheckout
from autofix.contracts.devices import Platform
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.roles import Role
from autofix.contracts.runs import CheckReport, Failure, FailureKind, Outcome, TestRef, TestReport, TestResult
from autofix.ecosystems import ECOSYSTEMS
from autofix.ecosystems.base import Project, TestFileEdit, TestRequest
from autofix.ecosystems.node import is_node
from autofix.host.tree import Tree
from autofix.mobile.app_project import EmbeddedTest, MobileProject, embedded_test

_SET_UPS = "set-ups.json"
_COULD_NOT_RUN = "They could not be run to their end."
# With fewer, one more set-up of the changed projects and the wait for a single copy would cost more than they save.
_MANY_SET_UPS = 3
_MOST_SLOW_FAILURES = 3


def is_in_language(project: Project, path: str) -> bool:
    """Tell whether the file is in the project's language."""
    return project.name in ECOSYSTEMS and path.endswith(ECOSYSTEMS[project.name].source_suffixes)


def key_of(project: Project) -> tuple[str, ...]:
    """Return what tells this project, or this set of projects, from any other in the repository."""
    if isinstance(project, ProjectSet):
        return (*(part for member in project.changed for part in key_of(member)), *project.dependants)
    return project.root, project.name


def packages_not_run(report: TestReport) -> dict[str, str]:
    """Say of each dependant whose tests could not be run why not, by the id of the result that stands for them."""
    stopped = [(it.id, it.failure) for it in report.results if it.failure and it.failure.message == _COULD_NOT_RUN]
    return {name: f"{name[0].upper()}{name[1:]}: {' '.join(failure.detail.split())[:300]}" for name, failure in stopped}


class ProjectSet:
    """The projects that a change is in, and those that depend on them. The first gives the set its name and folder.

    A changed project must be able to run its tests. A dependant that cannot is reported as one failed test, which
    has the package's manifest for its file. So it counts against a change only if the base does not fail likewise.
    """

    def __init__(self, changed: Sequence[Project], dependants: Mapping[str, Project | None]) -> None:
        """Join the projects. `dependants` maps each dependent package's manifest to the project that runs its tests."""
        self.changed = list(changed)
        self.dependants = dict(dependants)
        self.main = changed[0]
        self.name, self.root = self.main.name, self.main.root
        self._members = list(dict.fromkeys([*changed, *filter(None, dependants.values())]))
        self._innermost_first = sorted(self._members, key=lambda member: -len(PurePosixPath(member.root).parts))
        self.leftovers = tuple(dict.fromkeys(pattern for member in self._members for pattern in member.leftovers))
        self.platforms = self.main.platforms if isinstance(self.main, MobileProject) else ()

    def without_costly_dependants(self) -> "ProjectSet | None":
        """Return the changed projects alone, if many dependants need a set-up of their own."""
        own_set_ups = set(map(self._installer_of, self._members)) - set(map(self._installer_of, self.changed))
        return ProjectSet(self.changed, {}) if len(own_set_ups) >= _MANY_SET_UPS else None

    def is_in_changed_project(self, path: str) -> bool:
        """Tell whether the tests of this file can run without any dependant."""
        first, *others = self._owners(path)
        is_its_alone = first.role(path) is Role.TEST or all(member in self.changed for member in others)
        return first in self.changed and is_its_alone and path not in self.dependants

    def describe(self) -> dict[str, str]:
        others = {
            "also changed": ", ".join(member.root for member in self.changed[1:]),
            "dependants": ", ".join(map(_folder_of, self.dependants)),
        }
        return self.main.describe() | {name: fact for name, fact in others.items() if fact}

    def role(self, path: str) -> Role:
        return self._owner(path).role(path)

    def test_part(self, path: str, before: bytes | None, after: bytes | None) -> bytes | None:
        return self._owner(path).test_part(path, before, after)

    def test_file_edit(self, path: str, before: bytes, after: bytes) -> TestFileEdit | None:
        return self._owner(path).test_file_edit(path, before, after)

    def environment_inputs(self, tree: Tree) -> list[str]:
        return sorted({path for member in self._members for path in member.environment_inputs(tree)})

    def toolchain(self) -> object:
        return [member.toolchain() for member in self._members]

    def dependencies(self, tree: Tree) -> object:
        return [member.dependencies(tree) for member in self._members]

    def matrix_cells(self, made: datetime) -> list[str]:
        return self.main.matrix_cells(made)

    def with_own_command(self) -> None:
        """Offer none, since no one command stands for several projects."""

    def has_unlocked_versions(self) -> bool:
        return any(member.has_unlocked_versions() for member in self._members)

    def set_up(self, checkout: SandboxedCheckout) -> None:
        """Give each project an environment of its own, but install a Node workspace only once."""
        blank = deepcopy(checkout.environment)
        # The tree's git directory may lie here, and a project's tools may ask it for a version.
        blank.readable += map(str, checkout.env_dir.iterdir())
        outcomes: dict[int, Environment | str] = {}
        for member in self._members:
            number = self._installer_of(member)
            try:
                if number not in outcomes:
                    outcomes[number] = environment = deepcopy(blank) if number else checkout.environment
                    own = self._open_checkout(checkout, member, environment)
                    for folder in (own.env_dir, own.build_dir):
                        folder.mkdir(parents=True, exist_ok=True)
                    member.set_up(replace(own, is_dependant=member not in self.changed))
                elif is_node(member):
                    member.remove_built_files(checkout)
            except EnvironmentFault as fault:
                if member in self.changed:
                    raise
                failed, outcomes[number] = outcomes[number], fault.message
                checkout.environment.is_incomplete = True
                if number and isinstance(failed, Environment):  # a later project may use what it built
                    checkout.environment.built_from += failed.built_from
        for outcome in outcomes.values():
            if isinstance(outcome, Environment) and outcome is not checkout.environment:
                _merge_environment(checkout.environment, outcome)
        stored = {number: it if isinstance(it, str) else asdict(it) for number, it in outcomes.items() if number}
        (checkout.env_dir / _SET_UPS).unlink(missing_ok=True)  # an install script could have left a link here
        (checkout.env_dir / _SET_UPS).write_text(json.dumps(stored))

    def can_list_tests(self) -> bool:
        return all(member.can_list_tests() for member in self._members)

    def isolates_test_files(self) -> bool:
        return all(member.isolates_test_files() for member in self._members)

    def run_tests(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport:
        """Run the innermost project first. A file that several projects collect counts for the first."""
        results: list[TestResult] = []
        problems: list[str] = []
        not_checked: list[str] = []
        stopped: dict[str, str] = {}
        asked = [path for path in self.dependants if request.only is None or TestRef(file=path) in request.only]
        for member in self._innermost_first:
            reported = {result.file for result in results}
            only = None
            if request.only is not None and not any(self.dependants[path] is member for path in asked):
                wanted = (ref for ref in request.only if ref.file not in reported and ref.file not in asked)
                only = tuple(ref for ref in wanted if member in self._owners(ref.file))
                if not only:
                    continue
            own = self._checkout_for(checkout, member)
            if isinstance(own, str):
                report = TestReport(results=(), problem=own)
            else:
                # pytest above other packages would run all their tests again, only for the results to be dropped.
                is_pytest = member.name == "python" and member.can_list_tests() and member not in self.changed
                done = [TestRef(file=path) for path in sorted(reported) if is_pytest and only is None]
                most = _MOST_SLOW_FAILURES if only is None and member not in self.changed else None
                own_request = replace(request, only=only, skip=(*request.skip, *done), most_slow_failures=most)
                report = member.run_tests(own, own_request)
            results += [_with_full_id(member, it) for it in report.results if it.file not in reported]
            not_checked += report.not_checked
            if report.problem and member in self.changed:
                problems.append(report.problem if member is self.main else f"In {member.root}: {report.problem}")
            elif report.problem:
                stopped |= {path: report.problem for path, runner in self.dependants.items() if runner is member}
        for path in () if problems else asked:
            if not any(PurePosixPath(result.file).is_relative_to(_folder_of(path)) for result in results):
                stopped.setdefault(path, "None ran. The package has no test runner that autofix knows, or no tests.")
        results += [_not_run(path, reason) for path, reason in stopped.items()]
        return TestReport(results=tuple(results), problem=next(iter(problems), None), not_checked=tuple(not_checked))

    def run_checks(self, checkout: SandboxedCheckout, changed: Sequence[str]) -> list[CheckReport]:
        reports = []
        for member, own, paths in self._divide_files(checkout, changed):
            place = "" if member is self.main else f" in {member.root}"
            if checkout.only_checks is not None:
                own.only_checks = [name.removesuffix(place) for name in checkout.only_checks]
            reports += [it.model_copy(update={"name": it.name + place}) for it in member.run_checks(own, paths)]
        return reports

    def format(self, checkout: SandboxedCheckout, paths: Sequence[str]) -> None:
        for member, own, share in self._divide_files(checkout, paths):
            if share:
                member.format(own, share)

    def build_app(self, checkout: SandboxedCheckout, platform: Platform) -> Path:
        return cast(MobileProject, self.main).build_app(checkout, platform)

    def embedded_test(self, path: str) -> EmbeddedTest | None:
        return embedded_test(self.main, path)

    def _divide_files(
        self, checkout: SandboxedCheckout, paths: Sequence[str]
    ) -> list[tuple[Project, SandboxedCheckout, list[str]]]:
        """Divide files among the changed projects."""
        return [
            (member, own, [path for path in paths if self._owner(path) is member])
            for member in self.changed
            if isinstance(own := self._checkout_for(checkout, member), SandboxedCheckout)
        ]

    def _owners(self, path: str) -> list[Project]:
        """List the projects that a file may belong to, the likeliest first."""
        around = [member for member in self._innermost_first if PurePosixPath(path).is_relative_to(member.root)]
        return [member for member in around if is_in_language(member, path)] or around or [self.main]

    def _owner(self, path: str) -> Project:
        return self._owners(path)[0]

    def _installer_of(self, member: Project) -> int:
        """Return the number of the member whose set-up serves this one."""
        installs = [it.package.workspace.folder if is_node(it) else it for it in self._members]
        return installs.index(installs[self._members.index(member)])

    def _checkout_for(self, checkout: SandboxedCheckout, member: Project) -> SandboxedCheckout | str:
        """Return the checkout in which a member runs, or why its set-up failed."""
        if not (number := self._installer_of(member)):
            return self._open_checkout(checkout, member, checkout.environment)
        stored = json.loads((checkout.env_dir / _SET_UPS).read_bytes())[str(number)]
        return stored if isinstance(stored, str) else self._open_checkout(checkout, member, Environment(**stored))

    def _open_checkout(
        self, checkout: SandboxedCheckout, member: Project, environment: Environment
    ) -> SandboxedCheckout:
        inner = f"project-{number}" if (number := self._installer_of(member)) else ""
        folders = checkout.tree / member.root, checkout.env_dir / inner, checkout.build_dir / inner
        return replace(checkout, root=folders[0], env_dir=folders[1], build_dir=folders[2], environment=environment)


def _merge_environment(main: Environment, other: Environment) -> None:
    """Add what the proof and the cache must know of another project's set-up."""
    main.is_movable &= other.is_movable
    main.versions = other.versions | main.versions
    main.readable += [path for path in other.readable if path not in main.readable]
    main.built_from = sorted({*main.built_from, *other.built_from})
    main.version_from = sorted({*main.version_from, *other.version_from})
    main.not_installed = sorted({*main.not_installed, *other.not_installed})
    main.is_incomplete |= other.is_incomplete
    main.optional_imports = sorted({*main.optional_imports, *other.optional_imports})


def _with_full_id(project: Project, result: TestResult) -> TestResult:
    """Make an id unique in the repository: two packages may each have a `tests/test_api.py::test_get`."""
    if project.root == "." or result.id.startswith(result.file):
        return result
    separator = "/" if result.id.startswith(posixpath.relpath(result.file, project.root)) else ": "
    return result.model_copy(update={"id": f"{project.root}{separator}{result.id}"})


def _folder_of(manifest: str) -> str:
    return posixpath.dirname(manifest) or "."


def _not_run(manifest: str, reason: str) -> TestResult:
    failure = Failure(kind=FailureKind.LOAD, message=_COULD_NOT_RUN, detail=reason)
    name = f"the tests of {posixpath.dirname(manifest) or 'the top folder'}"
    return TestResult(id=name, file=manifest, function=None, outcome=Outcome.FAILED, failure=failure)
