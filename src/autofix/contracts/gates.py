"""Gate results and the verdict, from which the terminal text, JSON, reports and agent feedback all derive."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Protocol

from autofix.contracts.challenge import ChallengeEvidence
from autofix.contracts.devices import DeviceRun
from autofix.contracts.errors import Exit
from autofix.contracts.model import Model
from autofix.contracts.runs import Execution, Finding, TestResult


class GateStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    REVIEW = "review"
    SKIPPED = "skipped"
    ERROR = "error"


class LineCoverage(Model):
    """The lines that a change adds to one source file, by their number in the new file.

    A line in neither list holds no code.
    """

    file: str
    exercised: tuple[int, ...]
    """These lines ran with the regression tests, even if only when the file was imported."""
    missed: tuple[int, ...]


class MutantKind(StrEnum):
    REVERT = "revert"  # one hunk of the fix is taken back
    EDIT = "edit"  # an operator or a constant on a changed line is altered


class Mutant(Model):
    """The fix with one small alteration, and whether the regression tests noticed it."""

    kind: MutantKind
    file: str
    line: int
    """The line where the alteration starts, in the new file."""
    before: str
    """The fix's text before the alteration."""
    after: str
    survived: bool


class Evidence(Model):
    tests: tuple[TestResult, ...] = ()
    findings: tuple[Finding, ...] = ()
    """These decided the status."""
    notes: tuple[Finding, ...] = ()
    """These inform the reader and decide nothing."""
    not_checked: tuple[str, ...] = ()
    """What the gate left out or could not compare, each a whole sentence for a person. Every report shows them."""
    runs: tuple[Execution, ...] = ()
    device_runs: tuple[DeviceRun, ...] = ()
    coverage: tuple[LineCoverage, ...] = ()
    """The coverage that `strength` measured. A file that is not listed was not measured."""
    mutants: tuple[Mutant, ...] = ()
    """All the mutants that `strength` tried."""
    challenge: ChallengeEvidence | None = None


class GateResult(Model):
    name: str
    status: GateStatus
    reason_code: str | None
    message: str
    tree: str
    evidence: Evidence = Evidence()
    seconds: float = 0.0

    @property
    def not_checked(self) -> list[str]:
        """Return the sentences that say what this gate left out."""
        notes = (f"{note.message}." for note in self.evidence.notes if note.code == "not_checked")
        return [*self.evidence.not_checked, *notes]


def not_checked(gates: Sequence[GateResult]) -> list[str]:
    """Name the gates that were not reached, and what the others left out."""
    unreached = ", ".join(gate.name for gate in gates if gate.reason_code == "not_reached")
    left_out = [f"{gate.name}: {sentence}" for gate in gates for sentence in gate.not_checked]
    return [f"{unreached}: not reached.", *left_out] if unreached else left_out


class HasStatus(Protocol):
    """A gate's result, as a job or a proof holds it."""

    @property
    def name(self) -> str: ...
    @property
    def status(self) -> GateStatus: ...


class Verdict(StrEnum):
    PROVEN = "proven"
    TESTED = "tested"  # as proven, except that no challenger's tests ran
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"
    NEEDS_REVIEW = "needs_review"

    @classmethod
    def of(cls, gates: Sequence[HasStatus]) -> "Verdict":
        statuses = {gate.status for gate in gates}
        if GateStatus.FAILED in statuses:
            return cls.REJECTED
        if GateStatus.ERROR in statuses:
            return cls.INCONCLUSIVE
        if GateStatus.REVIEW in statuses:
            return cls.NEEDS_REVIEW
        is_challenged = any((gate.name, gate.status) == ("challenge", GateStatus.PASSED) for gate in gates)
        return cls.PROVEN if is_challenged else cls.TESTED

    @property
    def is_pass(self) -> bool:
        return self in (Verdict.PROVEN, Verdict.TESTED)

    @property
    def meaning(self) -> str:
        return {
            Verdict.PROVEN: "The test goes from red to green, no check found a fault, and a second agent could not "
            "break the fix.",
            Verdict.TESTED: "The test goes from red to green, and no check found a fault. It is not proven until a "
            "second agent has tried to break it.",
            Verdict.REJECTED: "A check failed, so the change is not proven. Fix what it reports and try again.",
            Verdict.INCONCLUSIVE: "A check could not run on this machine. This says nothing about the change.",
            Verdict.NEEDS_REVIEW: "No check failed, but autofix could not settle everything. Please review the points.",
        }[self]

    @property
    def exit_code(self) -> Exit:
        return {
            Verdict.PROVEN: Exit.OK,
            Verdict.TESTED: Exit.OK,
            Verdict.REJECTED: Exit.REJECTED,
            Verdict.INCONCLUSIVE: Exit.ENVIRONMENT,
            Verdict.NEEDS_REVIEW: Exit.NEEDS_PERSON,
        }[self]


class Isolation(Model):
    """What a sandbox was seen to enforce."""

    sandbox: str
    files: bool
    network: bool
    host_sockets: bool
    child_cleanup: bool

    @property
    def described(self) -> str:
        kinds = ("files", "network", "host_sockets", "child_cleanup")
        missing = [kind.replace("_", " ") for kind in kinds if not getattr(self, kind)]
        return f"{self.sandbox}; not enforced: {', '.join(missing)}" if missing else self.sandbox
