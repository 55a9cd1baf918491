"""A `Case` is the change that a gate is asked about, and a `Judgement` is the gate's answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from autofix.config.scenario import Scenario
from autofix.contracts.gates import Evidence, GateResult, GateStatus
from autofix.contracts.roles import Role
from autofix.contracts.runs import OWN_COMMAND, RUN_BY, Execution, Finding, TestRef, TestResult
from autofix.ecosystems.base import TestFileEdit
from autofix.host.store import FILE, Change, Entry
from autofix.host.text import counted
from autofix.lab.copies import new_places
from autofix.lab.lab import Lab
from autofix.languages.registry import import_name_of
from autofix.languages.syntax import ParsedFile
from autofix.mobile.app_project import runs_on_device

MOST_EVIDENCE = 200


@dataclass(frozen=True)
class Challenge:
    """One attempt of a second agent to break the fix."""

    fix: str
    """The tree that it was given."""
    tree: str
    """That tree with its tests."""
    was_launched: bool = True
    """autofix started the agent, and so knows that its conversation was fresh."""
    dispute: str = ""
    """What the fixer has said against its findings."""


@dataclass(frozen=True)
class Case:
    """A change from the lab's base to `tree`, with all that the gates need to know about it."""

    lab: Lab
    tree: str
    issue: str | None = None
    commits: tuple[str, ...] = ()
    """The commits that would be delivered, if they exist yet."""
    messages: tuple[str, ...] = ()
    """The texts that would be delivered with the change, such as its summary."""
    tip: str | None = None
    """The commit that the base branch is at now."""
    named_tests: tuple[str, ...] = ()
    """Tests that already fail on the base, and that the user or the agent says reproduce the bug."""
    untestable: str | None = None
    """Why the change can have no test."""
    must_have_test: bool = False
    """An agent was asked for a test, so having none is a failure. Otherwise it only needs review."""
    unrepaired: bool = False
    """The tree holds only the new tests, and the fix is still to come."""
    proven_before: tuple[TestRef, ...] = ()
    """The regression tests that an earlier round of this job proved."""
    frozen: str | None = None
    """The `tests_only` tree that passed the red gate. Its red tests are frozen: the fix may not edit them."""
    frozen_tests: tuple[TestRef, ...] = ()
    challenges: tuple[Challenge, ...] = ()
    """The challenges of this fix and of its earlier forms, oldest first."""
    is_feature: bool = False
    """The change adds a feature, so a test that uses a missing name is red. If any are frozen, only they count."""
    gives_feedback: bool = False
    """A failure goes back to an agent, which should learn of failing tests and of lint in the same attempt."""
    scenarios: tuple[Scenario, ...] = ()
    blockers: tuple[Finding, ...] = ()
    """What autopilot's reviewing agents object to. `remarks` holds their lesser points."""
    remarks: tuple[Finding, ...] = ()

    @cached_property
    def changes(self) -> list[Change]:
        return self.lab.store.changes(self.lab.base.id, self.tree)

    @cached_property
    def tests_only(self) -> str:
        """Return the base with the change's tests and nothing else of the change."""
        return self._with_tests(self.lab.base.id, [(c.path, c.before, c.after) for c in self.changes])

    @cached_property
    def with_old_tests(self) -> str:
        """Return the change with the base's own tests and test configuration."""
        return self._with_tests(self.tree, [(c.path, c.after, c.before) for c in self.changes])

    @cached_property
    def device_tests(self) -> list[str]:
        """Return the tests that the change adds or edits and that need a phone or an emulator."""
        return [c.path for c in self.changes if c.after and runs_on_device(self.lab.project, c.path)]

    @property
    def changed_test_files(self) -> list[TestRef]:
        return [TestRef(file=change.path) for change in self.changed(Role.TEST) if change.after]

    @cached_property
    def users_of_changed_helpers(self) -> list[TestRef]:
        """Return the unchanged test files that name a changed helper or data file. Others may use it too."""
        lab, changed = self.lab, {change.path for change in self.changes}
        names = {import_name_of(it.path) or _first_name(it.path) for it in self.changed(Role.SUPPORT)} - {""}
        users = (it for it in lab.store.mentioning(lab.base.id, names) if lab.project.role(it) is Role.TEST)
        return [TestRef(file=it) for it in users if it not in changed and not runs_on_device(lab.project, it)]

    @cached_property
    def data_of_new_tests(self) -> set[str]:
        """Return the new data files that the change's tests name, and that nothing in the base is named after or names.

        A new folder's name counts for all the files in it.
        """
        store, base = self.lab.store, self.lab.base
        added = [it.path for it in self.changed(Role.SUPPORT) if not (it.before or ParsedFile.is_code(it.path))]
        if not added:
            return set()
        names = {path: _first_name(place) for path, place in new_places(added, base.entries).items()}
        tests = "\n".join(self.lab.tree(self.tree).text(it.file) for it in self.changed_test_files)
        taken = {_first_name(part) for path in base.entries for part in path.split("/")}
        own = {name for name in set(names.values()) - taken if name and name in tests}
        return set() if store.mentioning(base.id, own) else {path for path in added if names[path] in own}

    @cached_property
    def test_file_edits(self) -> dict[str, TestFileEdit]:
        """Return the edited test files of which the change can affect only some functions."""
        if any(change.path not in self.data_of_new_tests for change in self.changed(Role.SUPPORT, Role.HARNESS)):
            return {}
        project, base, tree = self.lab.project, self.lab.base, self.lab.tree(self.tree)
        edited = ((it.path, base.read(it.path), tree.read(it.path)) for it in self.changed(Role.TEST))
        found = {path: project.test_file_edit(path, old, new) for path, old, new in edited if old and new}
        return {path: edit for path, edit in found.items() if edit}

    def narrowed(self, files: Iterable[TestRef], *, with_added: bool) -> list[TestRef]:
        """Replace each test file with the functions that the change alters or also adds, where those are known."""
        tests = []
        for file in files:
            if edit := self.test_file_edits.get(file.file):
                names = (*edit.altered, *(edit.added if with_added else ()))
                tests += [TestRef(file=file.file, function=name) for name in names]
            else:
                tests.append(file)
        return tests

    @property
    def files_with_changed_tests(self) -> list[TestRef]:
        """Return the changed test files, and also the source files whose own tests changed."""
        paths = (change.path for change in self.lab.store.changes(self.lab.base.id, self.tests_only) if change.after)
        return [TestRef(file=path) for path in paths if self.lab.project.role(path) in (Role.TEST, Role.SOURCE)]

    @property
    def changes_dependencies(self) -> bool:
        return self.lab.project.dependencies(self.lab.base) != self.lab.project.dependencies(self.lab.tree(self.tree))

    @property
    def uses_own_command(self) -> bool:
        """Tell whether the project's own command runs the tests, so that one result may stand for many files."""
        return self.lab.project.describe().get(RUN_BY) == OWN_COMMAND

    def tests_onto(self, tree: str) -> str:
        """Return another tree with this change's tests laid over it."""
        entries = self.lab.tree(tree).entries
        return self._with_tests(tree, [(c.path, entries.get(c.path), c.after) for c in self.changes if c.after])

    def changed(self, *roles: Role) -> list[Change]:
        return [change for change in self.changes if self.lab.project.role(change.path) in roles]

    def added_lines(self, change: Change) -> dict[int, str]:
        """Return the lines that the change adds to a file, by their number in the new file."""
        lines = self.lab.tree(self.tree).text(change.path).split("\n")
        hunks = self.lab.store.hunks(self.lab.base.id, self.tree, change.path)
        return {number: lines[number - 1] for hunk in hunks for number in hunk.added if number <= len(lines)}

    def _with_tests(self, tree: str, files: list[tuple[str, Entry | None, Entry | None]]) -> str:
        store, project = self.lab.store, self.lab.project
        entries: dict[str, Entry | None] = {}
        for path, own, other in files:
            if project.role(path).is_test_side:
                entries[path] = other
                continue
            before, after = (store.blob(entry.oid) if entry and entry.mode == FILE else None for entry in (own, other))
            if (mixed := project.test_part(path, before, after)) not in (None, before):
                entries[path] = Entry(FILE, store.add_blob(mixed or b""))
        return store.overlay(tree, entries)


def _first_name(path: str) -> str:
    """Return a file's or a folder's name without any of its suffixes."""
    return PurePosixPath(path).name.partition(".")[0]


@dataclass(frozen=True)
class Judgement:
    status: GateStatus
    reason_code: str | None
    message: str
    evidence: Evidence = Evidence()  # noqa: RUF009 (frozen)
    tree: str | None = None
    """The tree that was judged, if it is not the case's own."""

    def as_result(self, name: str, tree: str, seconds: float) -> GateResult:
        """Return the result of the gate that worked for so many seconds to judge `tree`."""
        fields = vars(self) | {"tree": self.tree or tree}
        return GateResult(name=name, seconds=round(seconds, 3), **fields)


def objection(facts: Sequence[Finding], doubts: Sequence[Finding], shown: Evidence) -> Judgement | None:
    """Fail the change for a fact, or else ask for review of a doubt. The message quotes the first finding."""
    if not (findings := facts or doubts):
        return None
    status, opening = (GateStatus.FAILED, "") if facts else (GateStatus.REVIEW, "Please review: ")
    more = f" ({counted(len(findings) - 1, 'more point')})" if findings[1:] else ""
    return Judgement(status, findings[0].code, f"{opening}{findings[0]}{more}.", shown)


def evidence(
    *,
    tests: Iterable[TestResult] = (),
    findings: Iterable[Finding] = (),
    notes: Iterable[Finding] = (),
    not_checked: Iterable[str] = (),
    runs: Iterable[Execution] = (),
) -> Evidence:
    return Evidence(
        tests=tuple(tests)[:MOST_EVIDENCE],
        findings=tuple(findings)[:MOST_EVIDENCE],
        notes=tuple(notes)[:MOST_EVIDENCE],
        not_checked=tuple(not_checked),
        runs=tuple(dict.fromkeys(runs)),
    )
