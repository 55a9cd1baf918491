"""Try other package versions or another cell of the matrix, when the usual set-up cannot judge a change."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.progress import Progress
from autofix.contracts.roles import Role
from autofix.contracts.runs import OWN_COMMAND, FailureKind, Outcome, TestResult
from autofix.contracts.setups import SetupVariant
from autofix.lab.lab import Lab
from autofix.lab.watching import shown_on
from autofix.proof.base_questions import ask_base
from autofix.proof.base_suite import touched_files
from autofix.proof.case import Case
from autofix.proof.environment_failures import LACKING_ON_THE_MACHINE, is_out_of_reach, no_version_would_mend
from autofix.proof.older_versions import MANY_FAILURES, run_unless_outdated
from autofix.proof.suite_runs import own_suite

RunGates = Callable[[Case, Sequence[str]], list[GateResult]]

_MOST_TRIES = 6
_BAD = (GateStatus.FAILED, GateStatus.ERROR)


def run_in_best_setup(case: Case, names: Sequence[str], run: RunGates, progress: Progress) -> list[GateResult]:
    """Run the gates. If another set-up does better, keep it for the job and run them all again there."""
    may_switch = not {"baseline", "red"}.isdisjoint(names)
    results = run_unless_outdated(case, lambda: run(case, names), progress) if may_switch else run(case, names)
    if isinstance(results, Lab):
        results.keep_variant()
        case = replace(case, lab=results)
        results = run(case, [*names, "baseline"])
    for _ in range(2):  # one switch may mend the base, and another show the bug
        if not (better := _better_lab(case, results, run, progress)):
            break
        better.keep_variant()
        case = replace(case, lab=better)
        results = run(case, [*names, "baseline"])
    return results


def mends_the_usual_setup(case: Case) -> bool:
    """Tell whether the job has left the usual set-up for the very bug, as when a new release breaks an import."""
    lab, files = case.lab, case.changed_test_files
    if not files or lab.variant == SetupVariant() or lab.variant.cell == OWN_COMMAND:
        return False
    with suppress(EnvironmentFault):
        before, after = (lab.with_variant(SetupVariant()).test(tree, files) for tree in (case.tests_only, case.tree))
        is_green = after.having(Outcome.PASSED) and not (after.problem or after.having(Outcome.FAILED))
        return bool(is_green and not before.having(Outcome.PASSED))
    return False


def _better_lab(case: Case, results: Sequence[GateResult], run: RunGates, progress: Progress) -> Lab | None:
    """Return a lab in which the base works or the change's test flips, if the present one falls short in that."""
    lab, gates = case.lab, {result.name: result for result in results}
    bad = {name for name, gate in gates.items() if gate.status in _BAD}
    if not gates.keys() & {"baseline", "red"} or bad & {"policy", "secrets"}:
        return None
    if any(LACKING_ON_THE_MACHINE.search(it.message) for it in results if it.status is GateStatus.ERROR):
        return None
    cannot_run = "baseline" in bad and gates["baseline"].reason_code in ("setup_failed", "baseline_broken")
    has_run = "baseline" in gates and gates["baseline"].status is GateStatus.PASSED
    broken = math.inf if cannot_run else _count_broken_tests(case) if has_run else 0
    if "red" in gates and gates["red"].reason_code == "no_test":  # changed test data may count only in another cell
        bad.add("red")
    lacks_flip = bool("baseline" not in bad and bad & {"red", "green"} and case.changed(Role.TEST, Role.SUPPORT))
    lacks_flip &= not case.frozen  # a repair meets the set-up in which its test was seen to fail
    if not (lacks_flip or broken >= MANY_FAILURES):
        return None
    # No other cell would reach a host that this one cannot.
    tries_cells = not is_out_of_reach(gates["baseline"].message) if cannot_run else lacks_flip and "red" in bad
    for variant in _variants_to_try(case, gates, run, tries_cells=tries_cells, base_runs=not cannot_run):
        other = replace(case, lab=lab.with_variant(variant))
        progress.say(f"{_trouble(broken, bad)}. Trying {variant}")
        with suppress(EnvironmentFault), shown_on(progress):
            is_only_older = variant.as_of and variant.cell == lab.variant.cell
            may_mend_base = cannot_run or (broken >= MANY_FAILURES and is_only_older)
            if cannot_run and _fail_at_once(other):
                continue
            may_mend_base = may_mend_base and (broken == math.inf or _mends_those_tests(other.lab, _broken_tests(case)))
            if may_mend_base and _count_broken_tests(replace(other, tree=lab.base.id)) < broken / 2:
                other.lab.execute(case.tree, lambda _: None)  # raises if the change needs a newer package
                return other.lab
            if lacks_flip and _flips(other, run):
                return other.lab
    return None


def _variants_to_try(
    case: Case, gates: Mapping[str, GateResult], run: RunGates, *, tries_cells: bool, base_runs: bool
) -> list[SetupVariant]:
    """List the other versions of this cell first, then the other cells, and last the project's own command."""
    present = case.lab.variant
    others = [variant for variant in case.lab.variants() if variant != present]
    dates = [variant for variant in others if variant.cell == present.cell]
    cells = [variant for variant in others if tries_cells and variant.cell not in (present.cell, OWN_COMMAND)]
    if base_runs:
        cells = [variant for variant in cells if variant.as_of == present.as_of]
        if cells and _breaks_tests(case, gates.get("suite"), run):
            cells = []
    # It tells less than a known runner, so it serves only where that runner is at a loss.
    is_at_a_loss = any(gate.reason_code in ("baseline_broken", "tests_cannot_run") for gate in gates.values())
    own = [variant for variant in others if is_at_a_loss and variant.cell == OWN_COMMAND != present.cell]
    return [*dates, *cells][:_MOST_TRIES] + own


def _fail_at_once(case: Case) -> bool:
    """Tell whether no old test in the changed files gets past its fixtures. The whole suite is then not worth a try."""
    files = touched_files(case)
    results = case.lab.test(case.lab.base.id, files).results if files else ()
    return bool(results) and all(it.failure and it.failure.kind is FailureKind.FIXTURE for it in results)


def _breaks_tests(case: Case, suite: GateResult | None, run: RunGates) -> bool:
    """Tell whether the change breaks a test in this cell, which no other cell could make up for."""
    if suite and suite.reason_code == "not_reached":  # it was stopped when `red` failed
        [suite] = run(case, ["suite"])
    return bool(suite and suite.status is GateStatus.FAILED)


def _mends_those_tests(lab: Lab, broken: Sequence[TestResult]) -> bool:
    """Tell whether most of the broken tests stop failing in this lab. If not, its whole suite is not worth a try."""
    return _weight(lab.test(lab.base.id, [test.ref for test in broken]).having(Outcome.FAILED)) < _weight(broken) / 2


def _count_broken_tests(case: Case) -> float:
    try:
        return _weight(_broken_tests(case))
    except EnvironmentFault:
        return math.inf


def _broken_tests(case: Case) -> list[TestResult]:
    """Return the tests that fail on the base, and that other package versions might mend."""
    answers = ask_base(case)
    failures = [test for test in answers.having(Outcome.FAILED) if not no_version_would_mend(test)]
    if not answers.is_whole_suite:  # some fail only when they run apart from the others
        passing = {test.id for test in own_suite(case).having(Outcome.PASSED)}
        failures = [test for test in failures if test.id not in passing]
    # To mend a costly dependant, all of them would be set up and run once more.
    return [test for test in failures if not case.lab.needs_costly_copy([test.ref])]


def _weight(failures: Sequence[TestResult]) -> int:
    """Count the failures. A hang, or a file that does not load, counts as many."""
    serious = (FailureKind.TIMEOUT, FailureKind.LOAD)
    return sum(MANY_FAILURES if test.failure and test.failure.kind in serious else 1 for test in failures)


def _flips(case: Case, run: RunGates) -> bool:
    """Tell whether the change's tests are red, and green with the fix if there is one yet."""
    # The gates may run the base's whole suite, so the changed files alone first show whether there is any hope.
    if (files := case.changed_test_files) and not case.named_tests:
        before = case.lab.test(case.tests_only, files)
        # With no fix yet to show a flip, a file that does not load may only be too new for this cell.
        ignored = [FailureKind.LOAD] if case.unrepaired else []
        if not (before.problem or any(it.failure and it.failure.kind not in ignored for it in before.results)):
            return False
    return run(case, ["red"] if case.unrepaired else ["red", "green"])[-1].status is GateStatus.PASSED


def _trouble(broken: float, bad: set[str]) -> str:
    if broken == math.inf:
        return "The base's tests do not run"
    if broken >= MANY_FAILURES:
        return "Tests of the base hang or fail"
    return "No test shows the bug" if "red" in bad else "The new test fails with the fix"
