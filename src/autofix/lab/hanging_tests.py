"""Run a suite to its end although some of its tests hang on the base."""

from collections.abc import Callable, Collection
from dataclasses import replace

from autofix.contracts.runs import TestRef, TestResult, TestRun
from autofix.ecosystems.base import TestRequest

_MOST_RUNS = 10


def run_past_hangs(
    run_tests: Callable[[TestRequest], TestRun],
    request: TestRequest,
    hanging_on_base: Callable[[list[TestRef]], Collection[TestRef]] | None,
) -> TestRun:
    """Run the suite, and again without the hanging tests whenever one of them has ended the runner.

    On the base, pass None for `hanging_on_base`: each hang is then left out, and stays in the results as a failure.
    On another tree, only the base's hangs are left out, so that a hang which the change causes counts against it.
    """
    hung: list[TestResult] = []
    for _ in range(_MOST_RUNS):
        run = run_tests(request)
        seconds = run.execution.seconds
        # The runner's own shorter limit, or the limit for the whole suite, does not show that a test hangs.
        stopped = run.timed_out if request.test_timeout <= seconds < request.timeout else []
        new = [test for test in stopped if test.ref not in run.hanging]
        if hanging_on_base is None:
            hung += new
            found = [test.ref for test in new]
        else:
            known = hanging_on_base([test.ref for test in new]) if new else []
            found = [ref for ref in known if ref not in run.hanging]
        request = replace(request, skip=tuple(dict.fromkeys((*run.hanging, *found))), timeout=request.timeout - seconds)
        if not (found and run.problem):
            break
    others = (test for test in run.results if test.ref not in request.skip)
    return run.model_copy(update={"results": (*others, *hung), "hanging": request.skip})
