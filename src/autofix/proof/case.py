"""What the gates are asked about, and the shape of their answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from autofix.config.scenario import Scenario
from autofix.contracts.gates import Evidence, GateStatus
from autofix.contracts.roles import Role
from autofix.contracts.runs import Execution, Finding, TestRef, TestResult
from autofix.host.store import FILE, Change, Entry
from autofix.host.text import counted
from autofix.lab.lab import Lab
from autofix.mobile.app_project import runs_on_device

MOST_EVIDENCE = 200


@dataclass(frozen=True)
class Case:
    """A change from the lab's base to `tree`."""

    lab: Lab
    tree: str
    issue: str | None = None
    commits: tuple[str, ...] = ()
    """Those that would be delivered, if they exist yet."""
    messages: tuple[str, ...] = ()
    """Text that would be delivered with the change."""
    tip: str | None = None
    """The commit that the base branch is at now."""
    named_tests: tuple[str, ...] = ()
    """Tests that already fail on the base, and that the user or the agent says reproduce the bug."""
    untestable: str | None = None
    """Why the change can have no test."""
    must_have_test: bool = False
    """An agent was asked for one. A change that was only found is judged as it is."""
    unrepaired: bool = False
    """The tests are in and the repair is still to come."""
    proven_before: tuple[TestRef, ...] = ()
    """Regression tests of an earlier round."""
    frozen: str | None = None
    """The `tests_only` tree that was seen red. Its tests may not change."""
    blind_tests: str | None = None
    """The tree of an agent that wrote tests without seeing the change."""
    is_feature: bool = False
    """A test that fails for want of a name is then red. If some tests are frozen, only they count."""
    scenarios: tuple[Scenario, ...] = ()
    blockers: tuple[Finding, ...] = ()
    """What autopilot's reviewing agents object to. `remarks` holds their lesser points."""
    remarks: tuple[Finding, ...] = ()

    @cached_property
    def changes(self) -> list[Change]:
        return self.lab.store.changes(self.lab.base.id, self.tree)

    @cached_property
    def tests_only(self) -> str:
        """The base with the change's tests and nothing else of it."""
        return self._with_tests(self.lab.base.id, [(c.path, c.before, c.after) for c in self.changes])

    @cached_property
    def with_old_tests(self) -> str:
        """The change with the base's own tests and harness."""
        return self._with_tests(self.tree, [(c.path, c.after, c.before) for c in self.changes])

    @cached_property
    def thawed(self) -> list[str]:
        """The frozen test files that the change has altered since."""
        if not self.frozen:
            return []
        frozen = {change.path for change in self.lab.store.changes(self.lab.base.id, self.frozen)}
        return [change.path for change in self.lab.store.changes(self.frozen, self.tests_only) if change.path in frozen]

    @cached_property
    def device_tests(self) -> list[str]:
        """The flows and integration tests that the change adds or edits."""
        return [c.path for c in self.changes if c.after and runs_on_device(self.lab.project, c.path)]

    def tests_onto(self, tree: str) -> str:
        """Another tree with this change's tests."""
        entries = self.lab.tree(tree).entries
        return self._with_tests(tree, [(c.path, entries.get(c.path), c.after) for c in self.changes if c.after])

    def changed(self, *roles: Role) -> list[Change]:
        return [change for change in self.changes if self.lab.project.role(change.path) in roles]

    def added_lines(self, change: Change) -> dict[int, str]:
        """By their number in the new file."""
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


@dataclass(frozen=True)
class Judgement:
    status: GateStatus
    reason_code: str | None
    message: str
    evidence: Evidence = Evidence()  # noqa: RUF009 (frozen)
    tree: str | None = None
    """If it is not the case's own."""


def objection(facts: Sequence[Finding], points: Sequence[Finding], shown: Evidence) -> Judgement | None:
    """A fact against the change fails it, and a point asks for review. The first one speaks for the rest."""
    for status, findings in ((GateStatus.FAILED, facts), (GateStatus.REVIEW, points)):
        if findings:
            more = f" ({counted(len(findings) - 1, 'more point')})" if findings[1:] else ""
            return Judgement(status, findings[0].code, f"{findings[0]}{more}.", shown)
    return None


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
