"""Notice, while tests still run, that today's package versions break the base.

A new release that makes one test hang or retry often does so to dozens, and the suite would take very long to end.
"""

import time
from collections.abc import Callable, Collection
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from threading import Event

from autofix.contracts.errors import EnvironmentFault, Stopped
from autofix.contracts.gates import GateResult
from autofix.contracts.progress import Progress
from autofix.contracts.runs import Outcome, TestRef, TestRun
from autofix.host import stop
from autofix.lab.lab import Lab
from autofix.lab.watching import shown_on
from autofix.proof.case import Case
from autofix.proof.environment_failures import no_version_would_mend

MANY_FAILURES = 10
_MOST_SAMPLES = 3


def run_unless_outdated(case: Case, run: Callable[[], list[GateResult]], progress: Progress) -> list[GateResult] | Lab:
    """Return the gates' results, or stop them and return a lab whose older versions mend tests of the base."""
    found: list[Lab] = []
    results = None
    with closing(stop.ThreadPool(1)) as pool:
        watching = pool.submit(lambda: found.extend(filter(None, [_watch(case, pool.stopping, progress)])))
        try:
            with stop.when(lambda: bool(found)):
                results = run()
        except Stopped:
            stop.check()
            if not found:
                raise
    with suppress(Stopped, CancelledError):
        watching.result()
    return found[0] if results is None else results


def _watch(case: Case, has_ended: Event, progress: Progress) -> Lab | None:
    lab, tried = case.lab, set[TestRef]()
    for _ in range(_MOST_SAMPLES):
        while not (trouble := _in_trouble(lab, tried)):
            if has_ended.wait(stop.POLL_SECONDS):
                return None
        tree, broken = trouble
        tried.update(broken)
        if lab.needs_costly_copy(broken):  # a try would set every dependant up twice more
            continue
        dated = next((it for it in lab.variants() if it.as_of and it.cell == lab.variant.cell), lab.variant)
        if dated == lab.variant:
            return None
        with suppress(EnvironmentFault), shown_on(progress):
            if tree != lab.base.id:  # what only the change breaks is no reason for other versions
                beside = lab.at(lab.base_commit)  # it does not wait for the copies that the slow runs hold
                failures = _on_base(beside, broken).having(Outcome.FAILED)
                broken = {test.ref for test in failures if not no_version_would_mend(test)}
            if not broken:
                continue
            progress.say(f"Tests of the base hang or fail. Trying {dated}")
            if _mends(older := lab.with_variant(dated), broken):
                older.execute(case.tree, lambda _: None)  # raises if the change needs a newer package
                return older
    return None


def _mends(lab: Lab, broken: Collection[TestRef]) -> bool:
    """Tell whether most of these tests pass on the base in this lab."""
    run = _on_base(lab, broken)
    passing = {test.ref for test in run.having(Outcome.PASSED)} - {test.ref for test in run.having(Outcome.FAILED)}
    return len(passing.intersection(broken)) > len(broken) / 2


def _on_base(lab: Lab, tests: Collection[TestRef]) -> TestRun:
    seconds = lab.timing.hang_seconds / 4
    return lab.test(lab.base.id, tests, usual=seconds / 3, test_seconds=seconds)


def _in_trouble(lab: Lab, tried: set[TestRef]) -> tuple[str, set[TestRef]] | None:
    """Return a long run's tree with a test that seems to hang, or with some failures once there are many."""
    for activity, run in lab.running.copy().items():
        if not run.is_suite and time.monotonic() - run.started < lab.timing.hang_seconds / 4:
            continue  # the failures of a short run of chosen tests are most likely the bug
        count = activity.count
        is_stuck = count.current and activity.seconds_without_progress > lab.timing.hang_seconds / 2
        for tests, enough in (([count.current] if is_stuck else [], 1), (count.failed, MANY_FAILURES)):
            refs = [TestRef(file=file, function=function) for file, function in filter(None, tests)]
            if len(new := [ref for ref in refs if ref not in tried]) >= enough:
                return run.tree, set(new[:enough])
    return None
