"""Check that the test calls project code and asserts something, and that the fix does not special-case the test.

This gate rests on heuristics, so it can ask for review and never rejects.
"""

from collections.abc import Iterator, Sequence
from itertools import filterfalse

from autofix.contracts.gates import GateStatus, LineCoverage, Mutant, MutantKind
from autofix.contracts.runs import Finding
from autofix.host.text import counted, some
from autofix.languages.prose import is_prose
from autofix.mobile.app_project import runs_on_device
from autofix.proof.case import Case, Judgement, evidence, objection
from autofix.proof.heuristics import hollow_tests, special_cases, stated_values, tricks
from autofix.proof.instrumented_run import measure_coverage
from autofix.proof.mutation import try_mutants
from autofix.proof.parsed_change import ParsedChange
from autofix.proof.reproduction import reproduce


def judge(case: Case) -> Judgement:
    found = reproduce(case)
    parsed = ParsedChange(case, found.tests)
    doubts = [*special_cases.find(parsed), *tricks.find(parsed)]
    if not found.tests:
        skipped = Judgement(GateStatus.SKIPPED, "no_test", "There is no regression test to assess")
        return objection([], doubts, evidence(findings=doubts)) or skipped
    costly = _why_mutants_are_costly(parsed)
    with_fix = case.lab.test(case.tree, found.refs, repeat=1)
    mutants, runs = ([], []) if costly else try_mutants(parsed, with_fix.execution.seconds)
    measured = measure_coverage(parsed)
    coverage = measured.coverage if measured else ()
    doubts += [*hollow_tests.find(parsed, coverage), *stated_values.find(parsed)]
    if found.by_missing_name:  # `red` asks for this review already
        doubts = [doubt for doubt in doubts if doubt.code != "checks_a_marker"]
    notes = [_survivor(it) for it in mutants if it.survived]
    notes += [Finding(code="not_checked", message=gap) for gap in _not_checked(parsed, coverage, costly)]
    executions = [*([measured.execution] if measured else []), *(run.execution for run in runs)]
    shown = evidence(findings=doubts, notes=notes, runs=executions)
    shown = shown.model_copy(update={"coverage": coverage, "mutants": tuple(mutants)})
    return objection([], doubts, shown) or Judgement(GateStatus.PASSED, None, _summary(coverage, mutants), shown)


def _why_mutants_are_costly(parsed: ParsedChange) -> str | None:
    lab = parsed.case.lab
    if lab.settings.thorough:
        return None
    if any(runs_on_device(lab.project, test.file) for test in parsed.regression_tests):
        return "each would need the app built again"
    inputs = {path for tree in (lab.base, lab.tree(parsed.case.tree)) for path in lab.pool.build_inputs(tree)}
    changed = {change.path for change in parsed.case.changes}
    return "each would need the dependencies set up again" if inputs & changed else None


def _survivor(mutant: Mutant) -> Finding:
    how = "this part of the fix undone" if mutant.kind is MutantKind.REVERT else f"`{mutant.after.strip()}`"
    message = f"the regression tests also pass with {how}"
    return Finding(code="mutant_survived", message=message, file=mutant.file, line=mutant.line)


def _not_checked(parsed: ParsedChange, coverage: Sequence[LineCoverage], costly: str | None) -> Iterator[str]:
    measured = {it.file for it in coverage}
    if paths := [it.path for it in parsed.fix_code if it.added and it.path not in measured]:
        yield f"Coverage was not measured for {some(paths)}"
    if paths := sorted(filterfalse(is_prose, set(parsed.hunks) - {it.path for it in parsed.fix})):
        yield f"autofix did not inspect what it cannot parse or what is minified: {some(paths)}"
    unread = parsed.unread_tests
    if tests := sorted({test.function or test.id for test in parsed.regression_tests if test.ref in unread}):
        yield f"autofix found no test code to inspect for {some(tests)}"
    if costly:
        yield f"No altered fix was tried, as {costly}. Use --thorough to try"
    if not parsed.case.issue:
        yield "No issue was given to compare the expected values with"


def _summary(coverage: Sequence[LineCoverage], mutants: Sequence[Mutant]) -> str:
    ran, missed = (sum(len(getattr(it, side)) for it in coverage) for side in ("exercised", "missed"))
    facts = ["No sign that the fix special-cases its test"]
    if coverage:
        facts.append(f"{ran:,} of {counted(ran + missed, 'added line')} ran")
    if mutants:
        facts.append(f"the tests caught {sum(not it.survived for it in mutants)} of {counted(len(mutants), 'mutant')}")
    return "; ".join(facts)
