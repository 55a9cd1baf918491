"""One short run of the regression tests on the fix, in which they must fail.

Each has become its negated twin, under its own name and in its own place, so that nothing which favours the test can
tell the two apart. The canary and the marks for coverage ride along.
"""

from typing import Literal

from autofix.checkout import SandboxedCheckout
from autofix.contracts.gates import LineCoverage
from autofix.contracts.model import Model
from autofix.contracts.runs import Execution, FailureKind, Outcome, TestRef, TestReport
from autofix.ecosystems.base import TestRequest
from autofix.host.store import Entry
from autofix.languages import marks, syntax, values
from autofix.languages.assertions import assertions_in, body_of_test, enclosing_test, find_tests
from autofix.languages.edits import Edit, insert, insert_statement
from autofix.languages.marks import Marker
from autofix.languages.registry import LANGUAGES, any_of
from autofix.languages.syntax import Source
from autofix.mobile.app_project import runs_on_device
from autofix.proof.parsed_change import ParsedChange, TestCode

_EXPECTED_FAILURE = any_of(it.expected_failure for it in LANGUAGES)


class Twin(Model):
    test: str
    file: str
    line: int
    kind: Literal["red_assertion", "later_assertion", "plain_failure"]
    """What was negated, or that a failure was put in since no assertion could be."""
    outcome: Literal["failed", "passed", "partly_passed", "not_reached", "not_run"]


class InstrumentedRun(Model):
    twins: tuple[Twin, ...]
    canary: Outcome | None
    """None if none could be built, or the runner did not collect it."""
    coverage: tuple[LineCoverage, ...]
    execution: Execution


def try_twins(reading: ParsedChange) -> InstrumentedRun | None:
    return _remembered(reading, with_twins=True)


def measure_coverage(reading: ParsedChange) -> InstrumentedRun | None:
    """A twin ends its test early, so a line that it missed gets another look without it."""
    first = try_twins(reading)
    measured = {it.file for it in first.coverage if not it.missed} if first else set()
    is_whole = all(source.path in measured for source in _markable(reading))
    return first if is_whole or not (first and first.twins) else _remembered(reading, with_twins=False)


def _markable(reading: ParsedChange) -> list[Source]:
    # Marks in a manifest would have the environment built again.
    inputs = reading.case.lab.pool.build_inputs(reading.case.lab.base)
    return [it for it in reading.fix if it.language.mark_helpers and it.path not in inputs and marks.places(it)]


def _remembered(reading: ParsedChange, *, with_twins: bool) -> InstrumentedRun | None:
    lab = reading.case.lab
    refs = [test.ref for test in reading.regression_tests if not runs_on_device(lab.project, test.file)]
    if not refs or not (reading.tests or _markable(reading)):
        return None
    refs = list(dict.fromkeys(refs))
    return lab.runs.get_or_run(
        InstrumentedRun, ("trial", reading.case.tree, refs, with_twins), lambda: _run(reading, refs, with_twins)
    )


def _run(reading: ParsedChange, refs: list[TestRef], with_twins: bool) -> InstrumentedRun:
    lab, marker = reading.case.lab, Marker()
    sources = _markable(reading)
    loads = {it.path: marker.mark(it, it.root) for it in sources}
    lines = {it.path: {line: marker.mark(it, place) for line, place in marks.places(it).items()} for it in sources}
    # A doctest lies in a file of the fix, which has its edits already.
    tests = [it for it in reading.tests if with_twins and it.source.path not in lines and it.results[0].ref in refs]
    planted = [(test, *twin) for test in tests if (twin := _plant_twin(test, marker))]
    canary = next(filter(None, (_plant_canary(reading, ref, marker) for ref in refs if with_twins)), None)
    entries, limits = lab.tree(reading.case.tree).entries, lab.settings.limits
    altered = {path: Entry(entries[path].mode, lab.store.add_blob(it.encode())) for path, it in marker.texts().items()}
    request = TestRequest((*refs, *filter(None, [canary])), limits.suite_seconds, limits.test_seconds)

    def work(checkout: SandboxedCheckout) -> tuple[TestReport, list[int]]:
        return lab.project.run_tests(checkout, request), marker.left_in(checkout.temp)

    (report, left), execution = lab.execute(lab.store.overlay(reading.case.tree, altered), work)
    coverage = (
        LineCoverage(
            file=path,
            exercised=tuple(sorted(line for line, mark in found.items() if mark in left)),
            missed=tuple(sorted(line for line, mark in found.items() if mark not in left)),
        )
        for path, found in lines.items()
        if loads[path] in left or not set(found.values()).isdisjoint(left)
    )
    return InstrumentedRun(
        twins=tuple(_judged(test, twin, mark is None or mark in left, report) for test, twin, mark in planted),
        canary=next((result.outcome for result in report.results if result.ref == canary), None),
        coverage=tuple(coverage),
        execution=execution,
    )


def _judged(test: TestCode, twin: Twin, was_reached: bool, report: TestReport) -> Twin:
    rows = [it for it in report.results if it.ref == test.results[0].ref and it.outcome is not Outcome.SKIPPED]
    passed = {row.id for row in rows if row.outcome is Outcome.PASSED}
    if not rows or any(row.failure and row.failure.kind is FailureKind.LOAD for row in rows):
        outcome = "not_run"
    elif len(passed) == len(rows):
        outcome = "passed" if was_reached else "not_reached"
    else:
        outcome = "partly_passed" if any(result.id in passed for result in test.results) else "failed"
    return twin.model_copy(update={"outcome": outcome})


def _plant_twin(test: TestCode, marker: Marker) -> tuple[Twin, int | None] | None:
    """With the mark that tells whether the altered assertion was reached."""
    name, source, line = str(test.results[0].function), test.failed_in, test.failed_at
    if source and line and source.language.mark_helpers and (scope := enclosing_test(source, line)):
        failure = test.results[0].failure
        crashed = failure is not None and failure.kind is not FailureKind.ASSERTION
        found = assertions_in(scope)
        if crashed:  # no assertion has been seen to fail the test, and one in a callback may not
            own = next(iter(syntax.within(scope, syntax.FUNCTIONS)), None)
            found = [it for it in found if syntax.enclosing(it.node, syntax.FUNCTIONS) == own]
        at_line = [it for it in found if line in it.lines]
        later = [it for it in found if crashed and syntax.line_of(it.node) > line]
        for assertion in [*at_line, *later]:
            edits, place = assertion.negated(marker.other, source.language), marks.place_of(assertion.node)
            if edits and place:
                mark = marker.mark(source, place)
                marker.edit(source, edits)
                kind: Literal["red_assertion", "later_assertion"]
                kind = "red_assertion" if at_line == [assertion] else "later_assertion"
                at = syntax.line_of(assertion.node)
                return Twin(test=name, file=source.path, line=at, kind=kind, outcome="not_run"), mark
    if not (edit := _plain_failure(test, marker.token)):
        return None
    marker.edit(test.source, [edit])
    at = syntax.line_of(test.node)
    return Twin(test=name, file=test.source.path, line=at, kind="plain_failure", outcome="not_run"), None


def _plain_failure(test: TestCode, token: str) -> Edit | None:
    """First in the test's own body, where nothing can catch it or return before it."""
    source, body = test.source, body_of_test(test.node)
    is_own_body = test.node in find_tests(source, str(test.results[0].function))
    if not is_own_body or _EXPECTED_FAILURE.search(source.text) or not body or body.kind() not in syntax.BLOCKS:
        return None
    statement, inside = source.language.failing_statement(token, values.parameters(test.node)), syntax.statements(body)
    return insert_statement(source.text, inside[0], statement) if statement and inside else None


def _plant_canary(reading: ParsedChange, ref: TestRef, marker: Marker) -> TestRef | None:
    """Last in a regression test's file, which loads the changed code."""
    if not Source.can_parse(ref.file) or ref.file in reading.hunks:
        return None
    source = reading.source(reading.case.tree, ref.file)
    callees = (syntax.callee(it.node) for it in reading.tests if it.source is source and it.node.kind() in syntax.CALLS)
    if not (canary := source.language.canary(marker.token, next(callees, None))):
        return None
    name, text = canary
    marker.edit(source, [insert(len(source.text), f"\n{text}\n")])
    return TestRef(file=source.path, function=name)
