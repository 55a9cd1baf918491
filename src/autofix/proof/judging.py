"""Run gates side by side, each as soon as the gates that it needs have passed."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name
from typing import cast

from autofix.contracts.errors import EnvironmentFault, Stopped
from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.progress import Progress
from autofix.host import stop, work
from autofix.host.process import CORES
from autofix.lab import fork_servers, pool, slots
from autofix.lab.watching import shown_on
from autofix.proof.affected import affected_tests
from autofix.proof.case import Case, Judgement
from autofix.proof.environment_failures import allowing_for_the_sandbox
from autofix.proof.gate_table import GATES, Phase
from autofix.proof.other_setups import run_in_best_setup
from autofix.proof.results import NOT_RUN_BECAUSE, not_reached
from autofix.proof.suite_runs import own_suite

Judge = Callable[[Case], Judgement]

GRACE_SECONDS = 10.0
"""Once the verdict is known, the other gates have this long to finish, so that quick ones still give their result."""
_SHORT = ("red", "green")
_CORES_FOR_ALL = 6  # the suite, its old form, the base and the checks, beside the two greens
_FAILURE_CAUSES = {"red": "no test reproduces the bug", "green": "the new test does not pass with the fix"}


def run_gates(case: Case, names: Sequence[str], progress: Progress) -> list[GateResult]:
    """Return one result for each named gate, in the table's order. A name that the table lacks raises ValueError."""
    if unknown := {*names, *(need for gate in GATES.values() for need in gate.needs)} - set(GATES):
        raise ValueError(f"Unknown gate: {', '.join(sorted(unknown))}. Add it to autofix/proof/gate_table.py.")
    case = replace(case, lab=case.lab.kept().covering(case.tree))
    if case.lab.settings.suite == "affected":
        case = replace(case, lab=case.lab.within(affected_tests(case)))
        names = [*names, "baseline"] if "suite" in names else names
    with fork_servers.kept(), pool.judging(case.tree):
        results = run_in_best_setup(case, names, lambda it, some: _GateRun(it, some, progress).run_all(), progress)
    for result in results:
        progress.judged(result)
    return results


class _GateRun:
    def __init__(self, case: Case, names: Sequence[str], progress: Progress) -> None:
        self._case = case
        self._progress = progress
        self._judges: dict[str, Judge] = {
            it: resolve_name(f"autofix.proof.gates.{it}:judge") for it in GATES if it in names
        }
        self._results: dict[str, GateResult] = {}
        self._finished = {name: threading.Event() for name in self._judges}
        self._ended_at: dict[str, float] = {}
        self._long_runs_may_start = threading.Event()

    def run_all(self) -> list[GateResult]:
        if CORES >= _CORES_FOR_ALL or self._short_gates_are_done:
            self._long_runs_may_start.set()
        stop.in_parallel(*(partial(self._run, name) for name in self._judges))
        return _with_each_error_once(self._case, [self._results[name] for name in self._judges])

    @property
    def _short_gates_are_done(self) -> bool:
        return all(name in self._results for name in _SHORT if name in self._judges)

    def _run(self, name: str) -> None:
        needs = [need for need in GATES[name].needs if need in self._finished]
        for need in needs:
            stop.wait_for(self._finished[need])
        cause = next(filter(None, (_why_it_blocks(self._results[need]) for need in needs)), None)
        self._results[name] = not_reached(name, self._case.tree, cause) if cause else self._run_while_needed(name)
        self._ended_at[name] = time.monotonic()
        self._finished[name].set()
        if self._short_gates_are_done:
            self._long_runs_may_start.set()

    def _run_while_needed(self, name: str) -> GateResult:
        try:
            with stop.when(lambda: bool(self._why_needless(name))), shown_on(self._progress):
                if name == "suite":
                    return _run_gate(name, self._judge_suite, self._case, self._progress)
                if GATES[name].is_long:
                    stop.wait_for(self._long_runs_may_start)
                with slots.going_first() if name in _SHORT else nullcontext():
                    return _run_gate(name, self._judges[name], self._case, self._progress)
        except Stopped:
            stop.check()
            if not (cause := self._why_needless(name)):
                raise
            return not_reached(name, self._case.tree, cause)

    def _judge_suite(self, case: Case) -> Judgement:
        def run_the_suite() -> None:
            # The one run that is always needed starts at once, and then leaves its core to the other long runs.
            if CORES > 1:
                own_suite(case)
                self._long_runs_may_start.set()

        def judge() -> Judgement:
            stop.wait_for(self._long_runs_may_start)
            return self._judges["suite"](case)

        return cast(Judgement, stop.in_parallel(run_the_suite, judge)[1])

    def _why_needless(self, name: str) -> str | None:
        now = time.monotonic()
        old = (self._results[other] for other, at in self._ended_at.copy().items() if now - at >= GRACE_SECONDS)
        return next((_why_it_blocks(result) for result in old if _makes_needless(self._case, result, name)), None)


def _run_gate(name: str, judge: Judge, case: Case, progress: Progress) -> GateResult:
    with progress.working(name), work.counted() as done:
        try:
            runs_the_suite = name == "suite" or (name == "baseline" and not case.changes)
            if runs_the_suite and (seconds := case.lab.expected_seconds()):
                progress.expects(name, seconds)
            judgement = judge(case)
            if name in ("red", "green", "suite"):
                judgement = allowing_for_the_sandbox(case, judgement)
        except EnvironmentFault as fault:
            judgement = Judgement(GateStatus.ERROR, fault.reason_code, fault.message)
    return judgement.as_result(name, case.tree, done.seconds)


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
    if result.status is GateStatus.ERROR:
        return f"the {result.name} gate could not run"
    return result.message.removeprefix(NOT_RUN_BECAUSE) if result.reason_code == "not_reached" else None


def _with_each_error_once(case: Case, results: list[GateResult]) -> list[GateResult]:
    """Keep only the first of equal errors. Gates share runs, so one broken set-up stops them all."""
    first: dict[str, str] = {}
    for index, result in enumerate(results):
        if result.status is GateStatus.ERROR and first.setdefault(result.message, result.name) != result.name:
            results[index] = not_reached(result.name, case.tree, f"the {first[result.message]} gate could not run")
    return results
