"""Run the regression tests on the fix once more, edited so that they must fail.

Each test is replaced by its negated twin, under the same name and in the same place, so that nothing which favours the
test can tell the two apart. The same run holds the canary and the marks that measure coverage.
"""

from typing import Literal

from autofix.checkout import SandboxedCheckout
from autofix.contracts.gates import LineCoverage
from autofix.contracts.model import Model
from autofix.contracts.runs import Execution, FailureKind, Outcome, TestRef, TestReport
from autofix.ecosystems.base import TestRequest
from autofix.host.store import Entry
from autofix.lab import slots
from autofix.languages import marks, syntax, values
from autofix.languages.assertions import assertions_in, body_of_test, enclosing_test, find_tests
from autofix.languages.edits import Edit, insert, insert_statement
from autofix.languages.marks import Instrumenter
from autofix.languages.registry import LANGUAGES, any_of
from autofix.languages.syntax import ParsedFile
from autofix.mobile.app_project import runs_on_device
from autofix.proof.parsed_change import ParsedChange, TestCode, is_type_test

_EXPECTED_FAILURE = any_of(it.expected_failure for it in LANGUAGES)


class Twin(Model):
    """A twin is a regression test that was edited so that it must fail."""

    test: str
    file: str
    line: int
    kind: Literal["red_assertion", "later_assertion", "plain_failure"]
    """This says which assertion was negated. Where none could be, a plain failure was inserted."""
    outcome: Literal["failed", "passed", "partly_passed", "not_reached", "not_run"]


class InstrumentedRun(Model):
    twins: tuple[Twin, ...]
    canary: Outcome | None
    """This is None if no canary could be built, or the runner did not collect it."""
    coverage: tuple[LineCoverage, ...]
    execution: Execution


def measure_coverage(parsed: ParsedChange) -> InstrumentedRun | None:
    """Find which added lines run. A twin ends its test early, so if a line was missed, run again without twins."""
    first = run_instrumented(parsed)
    measured = {it.file for it in first.coverage if not it.missed} if first else set()
    is_whole = all(source.path in measured for source in _markable(parsed))
    return first if is_whole or not (first and first.twins) else run_instrumented(parsed, with_twins=False)


def _markable(parsed: ParsedChange) -> list[ParsedFile]:
    # Marks in a manifest would have the environment built again.
    inputs = parsed.case.lab.serving(test.ref for test in parsed.regression_tests).pool.build_inputs(
        parsed.case.lab.base
    )
    return [it for it in parsed.fix if it.language.mark_helpers and it.path not in inputs and marks.places(it)]


def run_instrumented(parsed: ParsedChange, *, with_twins: bool = True) -> InstrumentedRun | None:
    """Run the twins and the canary, or return None if nothing can be instrumented."""
    lab = parsed.case.lab
    refs = [test.ref for test in parsed.regression_tests if not runs_on_device(lab.project, test.file)]
    refs = [ref for ref in refs if not is_type_test(ref)]
    if not refs or not (parsed.tests or _markable(parsed)):
        return None
    refs = list(dict.fromkeys(refs))
    return lab.runs.get_or_run(
        InstrumentedRun, ("trial", parsed.case.tree, refs, with_twins), lambda: _run(parsed, refs, with_twins)
    )


def _run(parsed: ParsedChange, refs: list[TestRef], with_twins: bool) -> InstrumentedRun:
    lab, instrumenter = parsed.case.lab.serving(refs), Instrumenter()
    sources = _markable(parsed)
    loads = {it.path: instrumenter.mark(it, it.root) for it in sources}
    lines = {
        it.path: {line: instrumenter.mark(it, place) for line, place in marks.places(it).items()} for it in sources
    }
    # A doctest lies in a file of the fix, which has its edits already.
    tests = [it for it in parsed.tests if with_twins and it.source.path not in lines and it.results[0].ref in refs]
    inserted = [(test, *twin) for test in tests if (twin := _insert_twin(test, instrumenter))]
    canary = next(filter(None, (_insert_canary(parsed, ref, instrumenter) for ref in refs if with_twins)), None)
    entries, limits = lab.tree(parsed.case.tree).entries, lab.settings.limits
    altered = {
        path: Entry(entries[path].mode, lab.store.add_blob(it.encode())) for path, it in instrumenter.texts().items()
    }
    request = TestRequest(lab.selection([*refs, *filter(None, [canary])]), limits.suite_seconds, limits.test_seconds)

    def work(checkout: SandboxedCheckout) -> tuple[TestReport, list[int]]:
        return lab.project.run_tests(checkout, request), instrumenter.reached(checkout.temp)

    with slots.going_first():  # the mutants are chosen by its coverage
        (report, reached), execution = lab.execute(lab.store.overlay(parsed.case.tree, altered), work)
    coverage = (
        LineCoverage(
            file=path,
            exercised=tuple(sorted(line for line, mark in found.items() if mark in reached)),
            missed=tuple(sorted(line for line, mark in found.items() if mark not in reached)),
        )
        for path, found in lines.items()
        if loads[path] in reached or not set(found.values()).isdisjoint(reached)
    )
    twins = tuple(_with_outcome(test, twin, mark is None or mark in reached, report) for test, twin, mark in inserted)
    outcome = next((result.outcome for result in report.results if result.ref == canary), None)
    return InstrumentedRun(twins=twins, canary=outcome, coverage=tuple(coverage), execution=execution)


def _with_outcome(test: TestCode, twin: Twin, was_reached: bool, report: TestReport) -> Twin:
    rows = [it for it in report.results if it.ref == test.results[0].ref and it.outcome is not Outcome.SKIPPED]
    passed = {row.id for row in rows if row.outcome is Outcome.PASSED}
    if not rows or any(row.failure and row.failure.kind is FailureKind.LOAD for row in rows):
        outcome = "not_run"
    elif len(passed) == len(rows):
        outcome = "passed" if was_reached else "not_reached"
    else:
        outcome = "partly_passed" if any(result.id in passed for result in test.results) else "failed"
    return twin.model_copy(update={"outcome": outcome})


def _insert_twin(test: TestCode, instrumenter: Instrumenter) -> tuple[Twin, int | None] | None:
    """Turn a test into its twin. Also return the mark that shows whether the negated assertion was reached."""
    name, source, line = str(test.results[0].function), test.failed_in, test.failed_at
    failure = test.results[0].failure
    if failure and failure.kind is FailureKind.FIXTURE:  # its line is not the test's, and other tests share it
        line = None
    if source and line and source.language.mark_helpers and (scope := enclosing_test(source, line)):
        crashed = failure is not None and failure.kind is not FailureKind.ASSERTION
        found = assertions_in(scope)
        if crashed:  # no assertion has been seen to fail the test, and one in a callback may not
            own = next(iter(syntax.within(scope, syntax.FUNCTIONS)), None)
            found = [it for it in found if syntax.enclosing(it.node, syntax.FUNCTIONS) == own]
        at_line = [it for it in found if line in it.lines]
        later = [it for it in found if crashed and syntax.line_of(it.node) > line]
        if len(test.results) > 1:  # a row that takes the other branch would pass
            later = [it for it in later if not syntax.enclosing(it.node, syntax.CONDITIONALS)]
        for assertion in [*at_line, *later]:
            edits, place = assertion.negated(instrumenter.other, source.language), marks.place_of(assertion.node)
            if edits and place:
                mark = instrumenter.mark(source, place)
                instrumenter.edit(source, edits)
                kind: Literal["red_assertion", "later_assertion"]
                kind = "red_assertion" if at_line == [assertion] else "later_assertion"
                at = syntax.line_of(assertion.node)
                return Twin(test=name, file=source.path, line=at, kind=kind, outcome="not_run"), mark
    if not (edit := _plain_failure(test, instrumenter.token)):
        return None
    instrumenter.edit(test.source, [edit])
    at = syntax.line_of(test.node)
    return Twin(test=name, file=test.source.path, line=at, kind="plain_failure", outcome="not_run"), None


def _plain_failure(test: TestCode, token: str) -> Edit | None:
    """Insert a failure first in the test's own body, where nothing can catch it or return before it."""
    source, body = test.source, body_of_test(test.node)
    is_own_body = test.node in find_tests(source, str(test.results[0].function))
    if not is_own_body or _EXPECTED_FAILURE.search(source.text) or not body or body.kind() not in syntax.BLOCKS:
        return None
    statement, inside = source.language.failing_statement(token, values.parameters(test.node)), syntax.statements(body)
    return insert_statement(source.text, inside[0], statement) if statement and inside else None


def _insert_canary(parsed: ParsedChange, ref: TestRef, instrumenter: Instrumenter) -> TestRef | None:
    """Add a test that always fails to the end of a regression test's file, which loads the changed code."""
    if not ParsedFile.can_parse(ref.file) or ref.file in parsed.hunks:
        return None
    source = parsed.source(parsed.case.tree, ref.file)
    callees = (syntax.callee(it.node) for it in parsed.tests if it.source is source and it.node.kind() in syntax.CALLS)
    if not (canary := source.language.canary(instrumenter.token, next(callees, None))):
        return None
    name, text = canary
    instrumenter.edit(source, [insert(len(source.text), f"\n{text}\n")])
    return TestRef(file=source.path, function=name)
