"""The test calls project code and asserts something, and the fix is not shaped to the test.

All that this gate finds is a sign, not a fact, so it can ask for review and never rejects.
"""

from collections.abc import Iterator, Sequence

from autofix.contracts.gates import GateStatus, LineCoverage, Mutant, MutantKind
from autofix.contracts.runs import Finding
from autofix.host.text import counted, some
from autofix.mobile.app_project import runs_on_device
from autofix.proof.case import Case, Judgement, evidence, objection
from autofix.proof.heuristics import hollow_tests, inert_fixes, special_cases, stated_values, tricks
from autofix.proof.instrumented_run import measure_coverage
from autofix.proof.mutation import try_mutants
from autofix.proof.parsed_change import ParsedChange
from autofix.proof.reproduction import reproduce


def judge(case: Case) -> Judgement:
    found = reproduce(case)
    reading = ParsedChange(case, found.tests)
    points = [*special_cases.find(reading), *tricks.find(reading)]
    if not found.tests:
        skipped = Judgement(GateStatus.SKIPPED, "no_test", "There is no regression test to weigh")
        return objection([], points, evidence(findings=points)) or skipped
    costly = _why_mutants_are_costly(reading)
    mutants, runs = ([], []) if costly else try_mutants(reading, found.runs[-1].execution.seconds)
    trial = measure_coverage(reading)
    coverage = trial.coverage if trial else ()
    points += [*hollow_tests.find(reading, coverage), *inert_fixes.find(reading), *stated_values.find(reading)]
    notes = [*map(_survivor, (it for it in mutants if it.survived)), *_left_out(reading, coverage, costly)]
    executions = [*([trial.execution] if trial else []), *(run.execution for run in runs)]
    shown = evidence(findings=points, notes=notes, runs=executions)
    shown = shown.model_copy(update={"coverage": coverage, "mutants": tuple(mutants)})
    return objection([], points, shown) or Judgement(GateStatus.PASSED, None, _summary(coverage, mutants), shown)


def _why_mutants_are_costly(reading: ParsedChange) -> str | None:
    lab = reading.case.lab
    if lab.settings.thorough:
        return None
    if any(runs_on_device(lab.project, test.file) for test in reading.regression_tests):
        return "each would need the app built again"
    inputs = {path for tree in (lab.base, lab.tree(reading.case.tree)) for path in lab.build_inputs(tree)}
    return (
        "each would need the dependencies set up again" if inputs & {it.path for it in reading.case.changes} else None
    )


def _survivor(mutant: Mutant) -> Finding:
    how = "this hunk taken back" if mutant.kind is MutantKind.REVERT else f"`{mutant.after.strip()}`"
    message = f"the regression tests also pass with {how}"
    return Finding(code="mutant_survived", message=message, file=mutant.file, line=mutant.line)


def _left_out(reading: ParsedChange, coverage: Sequence[LineCoverage], costly: str | None) -> Iterator[Finding]:
    code = [it.path for it in reading.fix_code if it.added]
    for what, names in (
        ("Coverage was not measured for", [path for path in code if path not in {it.file for it in coverage}]),
        ("No syntax rule was applied to", sorted(set(reading.hunks) - {it.path for it in reading.fix})),
        ("No syntax rule was applied to the test", sorted(ref.function or ref.file for ref in reading.unread_tests)),
    ):
        if names:
            yield Finding(code="not_checked", message=f"{what} {some(names)}")
    if costly:
        yield Finding(code="not_checked", message=f"No mutant was tried, as {costly}. --thorough tries them")
    if not reading.case.issue:
        yield Finding(code="not_checked", message="No issue was given to compare the expected values with")


def _summary(coverage: Sequence[LineCoverage], mutants: Sequence[Mutant]) -> str:
    ran, missed = (sum(len(getattr(it, side)) for it in coverage) for side in ("exercised", "missed"))
    facts = ["No sign of a fix shaped to its test"]
    facts += [f"{ran:,} of {counted(ran + missed, 'added line')} ran"] if coverage else []
    facts += (
        [f"{sum(not it.survived for it in mutants)} of {counted(len(mutants), 'mutant')} caught"] if mutants else []
    )
    return "; ".join(facts)
