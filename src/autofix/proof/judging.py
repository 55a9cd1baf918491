"""Run gates: each as soon as those that it needs have let the change through."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.gates import GATE_ORDER, GateResult, GateStatus
from autofix.contracts.progress import Progress
from autofix.host import stop
from autofix.proof.affected import affected_tests
from autofix.proof.case import Case, Judgement
from autofix.proof.gates import (
    baseline,
    challenge,
    checks,
    device,
    green,
    integrity,
    latest_base,
    policy,
    red,
    scenarios,
    secrets,
    strength,
    suite,
)
from autofix.proof.sandbox_failures import allowing_for_the_sandbox


@dataclass(frozen=True)
class Gate:
    judge: Callable[[Case], Judgement]
    needs: tuple[str, ...] = ()
    suites: Callable[[Case], Sequence[str]] | None = None
    """The trees on which it runs the whole suite."""


GATES = {
    "policy": Gate(policy.judge),
    "secrets": Gate(secrets.judge),
    "baseline": Gate(baseline.judge, suites=lambda case: [case.lab.base.id]),
    "red": Gate(red.judge),
    "green": Gate(green.judge, needs=("baseline", "red")),
    "suite": Gate(suite.judge, suites=lambda case: [case.lab.base.id, case.tree, case.with_old_tests]),
    "checks": Gate(checks.judge),
    "integrity": Gate(integrity.judge, needs=("baseline", "green")),
    "strength": Gate(strength.judge, needs=("baseline", "green")),
    "challenge": Gate(challenge.judge, needs=("baseline", "green")),
    "scenarios": Gate(scenarios.judge),
    "device": Gate(device.judge, needs=("baseline", "green", "suite", "checks")),
    "latest_base": Gate(latest_base.judge, needs=("baseline", "green", "suite")),
}


def run_gates(case: Case, names: Sequence[str], progress: Progress) -> list[GateResult]:
    case = replace(case, lab=case.lab.covering(case.tree))
    if case.lab.settings.suite == "affected":
        case = replace(case, lab=case.lab.within(affected_tests(case)))
        names = list(dict.fromkeys([*names, "baseline"])) if "suite" in names else names
    results: dict[str, GateResult] = {}
    finished = {name: threading.Event() for name in names}

    def run(name: str) -> None:
        needs = [need for need in GATES[name].needs if need in finished]
        while not all(finished[need].wait(stop.POLL_SECONDS) for need in needs):
            stop.check()
        if obstacle := next((results[need] for need in needs if _stands_in_the_way(results[need])), None):
            results[name] = not_reached(name, case, obstacle.name)
        else:
            results[name] = _timed(name, case, progress)
        finished[name].set()

    stop.in_parallel(*(partial(run, name) for name in names))
    ordered = _with_each_fault_once(case, [results[name] for name in GATE_ORDER if name in results])
    for result in ordered:
        progress.judged(result)
    return ordered


def _timed(name: str, case: Case, progress: Progress) -> GateResult:
    started = time.monotonic()
    progress.began(name)
    try:
        if (suites := GATES[name].suites) and (seconds := case.lab.expected_seconds(suites(case))):
            progress.expects(name, seconds)
        judgement = GATES[name].judge(case)
        if name in ("red", "green", "suite"):
            judgement = allowing_for_the_sandbox(case, judgement)
    except EnvironmentFault as fault:
        judgement = Judgement(GateStatus.ERROR, fault.reason_code, fault.message)
    finally:
        progress.ended(name)
    return GateResult(
        name=name,
        status=judgement.status,
        reason_code=judgement.reason_code,
        message=judgement.message,
        tree=judgement.tree or case.tree,
        evidence=judgement.evidence,
        seconds=round(time.monotonic() - started, 3),
    )


def _stands_in_the_way(result: GateResult) -> bool:
    return result.status in (GateStatus.FAILED, GateStatus.ERROR) or result.reason_code == "not_reached"


def _with_each_fault_once(case: Case, results: list[GateResult]) -> list[GateResult]:
    """Gates share runs, so one broken set-up stops them all. The first tells of it."""
    first: dict[str, str] = {}
    for index, result in enumerate(results):
        if result.status is GateStatus.ERROR and first.setdefault(result.message, result.name) != result.name:
            results[index] = not_reached(result.name, case, first[result.message])
    return results


def not_reached(name: str, case: Case, obstacle: str) -> GateResult:
    message = f"Not reached: {obstacle} stands in the way"
    return GateResult(name=name, status=GateStatus.SKIPPED, reason_code="not_reached", message=message, tree=case.tree)
