"""Make the two lists that a reviewer reads first: what to look at, and what was not checked."""

from collections.abc import Iterator
from dataclasses import dataclass

from autofix.contracts.gates import GateResult, GateStatus, Mutant, MutantKind, not_checked
from autofix.contracts.runs import Finding, Outcome
from autofix.host.text import counted, some
from autofix.report.data import ReportData

_WORST_FIRST = (GateStatus.FAILED, GateStatus.ERROR, GateStatus.REVIEW)
_NOTES_WORTH_A_HINT = {
    "renamed_or_dropped": "The change renames or drops {} of the base.",
    "flaky": "{} failed now and then, with the change and on the base alike.",
}
_NOTHING_TO_CHECK = ("not_an_app", "not_reached")


@dataclass(frozen=True)
class Point:
    gate: str
    status: GateStatus | None
    """The gate's status, or None for a hint that did not affect the verdict."""
    message: str
    findings: tuple[Finding, ...] = ()


def points(data: ReportData) -> list[Point]:
    objecting = [gate for status in _WORST_FIRST for gate in data.gates if gate.status is status]
    decisive = [Point(gate.name, gate.status, gate.message, gate.evidence.findings) for gate in objecting]
    return decisive + [hint for gate in data.gates for hint in _hints(gate)]


def _hints(gate: GateResult) -> Iterator[Point]:
    evidence = gate.evidence
    if survivors := [mutant for mutant in evidence.mutants if mutant.survived]:
        places = (
            Finding(code=each.kind, message=_alteration(each), file=each.file, line=each.line) for each in survivors
        )
        tried = counted(len(evidence.mutants), "mutant")
        message = f"{len(survivors)} of {tried} survived: the regression tests still pass with the fix altered."
        yield Point(gate.name, None, message, tuple(places))
    if files := [file for file in evidence.coverage if file.missed]:
        places = (
            Finding(code="missed", message=_later(file.missed), file=file.file, line=min(file.missed)) for file in files
        )
        message = f"The regression tests do not run {counted(sum(len(file.missed) for file in files), 'added line')}."
        yield Point(gate.name, None, message, tuple(places))
    for code, sentence in _NOTES_WORTH_A_HINT.items():
        if notes := tuple(note for note in evidence.notes if note.code == code):
            yield Point(gate.name, None, sentence.format(counted(len(notes), "test")), notes)


def _alteration(mutant: Mutant) -> str:
    return "taken back" if mutant.kind is MutantKind.REVERT else f"as `{' '.join(mutant.after.split())[:120]}`"


def _later(lines: tuple[int, ...]) -> str:
    return f"and {counted(len(lines) - 1, 'more line')}" if lines[1:] else "is not run"


def gaps(data: ReportData) -> Iterator[str]:
    yield "Whether the test asks for what the reporter meant, and any behaviour that no test covers."
    yield from (named := not_checked(data.gates))
    skipped = [gate for gate in data.gates if gate.status is GateStatus.SKIPPED and not gate.not_checked]
    yield from (f"{g.name}: {g.message.rstrip('.')}." for g in skipped if g.reason_code not in _NOTHING_TO_CHECK)
    if not data.gate("challenge"):
        yield "challenge: No second agent tried to break the change."
    if data.suite_scope == "affected":
        yield "The rest of the suite: only the tests that the change can reach were run."
    # A test that a gate objects to was checked.
    blamed = {test.id for gate in data.gates if gate.status is GateStatus.FAILED for test in gate.evidence.tests}
    said = "\n".join(named)
    for outcome, verb in ((Outcome.FAILED, "fail"), (Outcome.SKIPPED, "are skipped")):
        if tests := [t.id for t in data.suite if t.outcome is outcome and t.id not in blamed and t.id not in said]:
            yield f"What lies behind the suite's tests that {verb}: {some(tests)}."
    if data.isolation.described != data.isolation.sandbox:
        yield f"Sandbox: {data.isolation.described}."
