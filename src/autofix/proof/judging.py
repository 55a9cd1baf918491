"""Run gates side by side, each as soon as the gates that it needs have passed."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name

from autofix.contracts.errors import EnvironmentFault, Stopped
from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.progress import Progress
from autofix.host import stop
from autofix.lab.pool import PARALLEL_COPIES
from autofix.lab.watching import shown_on
from autofix.proof.affected import affected_tests
from autofix.proof.case import Case, Judgement
from autofix.proof.environment_failures import allowing_for_the_sandbox
from autofix.proof.gate_table import GATES, Phase
from autofix.proof.other_setups import run_in_best_setup
from autofix.proof.results import not_reached
from autofix.proof.suite_runs import own_suite

Judge = Callable[[Case], Judgement]

GRACE_SECONDS = 10.0
"""Once the verdict is known, the other gates have this long to finish, so that quick ones still give their result."""
_SHORT = ("red", "green")
_FAILURE_CAUSES = {"red": "no test reproduces the bug", "green": "the new test does not pass with the fix"}


def run_gates(case: Case, names: Sequence[str], progress: Progress) -> list[GateResult]:
    """Return one result for each named gate, in the table's order. A name that the table lacks raises ValueError."""
    if unknown := {*names, *(need for gate in GATES.values() for need in gate.needs)} - set(GATES):
        raise ValueError(f"Unknown gate: {', '.join(sorted(unknown))}. Add it to autofix/proof/gate_table.py.")
    case = replace(case, lab=case.lab.kept().covering(case.tree))
    if case.lab.settings.suite == "affected":
        case = replace(case, lab=case.lab.within(affected_tests(case)))
        names = [*names, "baseline"] if "suite" in names else names
    results = run_in_best_setup(case, names, partial(_run_side_by_side, progress=progress), progress)
    for result in results:
        progress.judged(result)
    return results


def _run_side_by_side(case: Case, names: Sequence[str], progress: Progress) -> list[GateResult]:
    judges: dict[str, Judge] = {it: resolve_name(f"autofix.proof.gates.{it}:judge") for it in GATES if it in names}
    results: dict[str, GateResult] = {}
    finished = {name: threading.Event() for name in judges}
    ended_at: dict[str, float] = {}

    def why_needless(name: str) -> str | None:
        old = (results[other] for other, at in ended_at.copy().items() if time.monotonic() - at >= GRACE_SECONDS)
        return next((_why_it_blocks(result) for result in old if _makes_needless(case, result, name)), None)

    def wait_for(others: Sequence[str]) -> None:
        while not all(finished[other].wait(stop.POLL_SECONDS) for other in others if other in finished):
            stop.check()

    def judge_suite(case: Case) -> Judgement:
        # The one run that is always needed starts at once, if that leaves a copy for the short runs.
        stop.in_parallel(lambda: wait_for(_SHORT), lambda: PARALLEL_COPIES > 1 and own_suite(case))
        return judges["suite"](case)

    def run_while_needed(name: str) -> GateResult:
        try:
            with stop.when(lambda: bool(why_needless(name))), shown_on(progress):
                if name == "suite":
                    return _run_gate(name, judge_suite, case, progress)
                wait_for(_SHORT if GATES[name].is_long else ())
                return _run_gate(name, judges[name], case, progress)
        except Stopped:
            stop.check()
            if not (cause := why_needless(name)):
                raise
            return not_reached(name, case.tree, cause)

    def run(name: str) -> None:
        needs = [need for need in GATES[name].needs if need in finished]
        wait_for(needs)
        cause = next(filter(None, (_why_it_blocks(results[need]) for need in needs)), None)
        results[name] = not_reached(name, case.tree, cause) if cause else run_while_needed(name)
        ended_at[name] = time.monotonic()
        finished[name].set()

    stop.in_parallel(*(partial(run, name) for name in judges))
    return _with_each_error_once(case, [results[name] for name in judges])


def _run_gate(name: str, judge: Judge, case: Case, progress: Progress) -> GateResult:
    started = time.monotonic()
    with progress.working(name):
        try:
            runs_the_suite = name == "suite" or (name == "baseline" and not case.changes)
            if runs_the_suite and (seconds := case.lab.expected_seconds()):
                progress.expects(name, seconds)
            judgement = judge(case)
            if name in ("red", "green", "suite"):
                judgement = allowing_for_the_sandbox(case, judgement)
        except EnvironmentFault as fault:
            judgement = Judgement(GateStatus.ERROR, fault.reason_code, fault.message)
    return judgement.as_result(name, case.tree, started)


def _makes_needless(case: Case, result: GateResult, name: str) -> bool:
    """Tell whether this result settles the verdict, and nobody needs the named gate's result any more."""
    phase = GATES[name].phase
    if phase is Phase.ADMISSION:  # a report shows the change only if it was searched for secrets
        return False
    if result.status is GateStatus.FAILED:
        # The user may accept a feature that fails one gate, and then needs all the others.
        return not case.is_feature and not (case.gives_feedback and phase is not Phase.FULL)
    return result.status is GateStatus.ERROR


def _why_it_blocks(result: GateResult) -> str | None:
    """Return why this result keeps the gates that need it from running, if it does."""
    if result.status is GateStatus.FAILED:
        return _FAILURE_CAUSES.get(result.name, f"the {result.name} gate failed")
    if result.status is GateStatus.ERROR or result.reason_code == "not_reached":
        return f"the {result.name} gate could not run"
    return None


def _with_each_error_once(case: Case, results: list[GateResult]) -> list[GateResult]:
    """Keep only the first of equal errors. Gates share runs, so one broken set-up stops them all."""
    first: dict[str, str] = {}
    for index, result in enumerate(results):
        if result.status is GateStatus.ERROR and first.setdefault(result.message, result.name) != result.name:
            results[index] = not_reached(result.name, case.tree, f"the {first[result.message]} gate could not run")
    return results
