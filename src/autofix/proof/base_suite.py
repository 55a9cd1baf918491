"""Run the suite on the base, for the gates to compare with."""

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.runs import FailureKind, Outcome, TestResult, TestRun
from autofix.host.text import telling_lines
from autofix.lab import grant_hints
from autofix.lab.lab import Lab

_REMEDY = "\nAdd a missing package with --with, or name the right command in .autofix.yml; `autofix init` tries it."
NEVER_STARTED = (FailureKind.LOAD, FailureKind.FIXTURE, FailureKind.MISSING_NAME)


def base_run(lab: Lab) -> TestRun:
    """Run the suite on the base. Raise EnvironmentFault if it is too broken to compare anything with."""
    run = lab.test(lab.base.id)
    failures = run.having(Outcome.FAILED)
    started = run.having(Outcome.PASSED) or any(r.failure and r.failure.kind not in NEVER_STARTED for r in failures)
    if run.not_checked and failures and not any(it.function or not it.failure for it in run.results):
        # An exit code cannot tell a failing test from a suite that never started.
        detail = failures[0].failure.detail if failures[0].failure else ""
        run = run.model_copy(update={"problem": run.problem or f"{gist(failures[0])}\n{detail}"})
    if run.problem or (failures and not started):
        cause = run.problem or f"No test got as far as running. The first problem, in {gist(failures[0])}"
        if run.problem:
            cause += f"\nThe whole output is in {run.execution.log}, in the job's folder."
        remedy = grant_hints.of_tests(lab, failures, run.problem).hint(lab) or _REMEDY
        raise EnvironmentFault(
            "baseline_broken",
            f"The base's own tests do not run, so nothing can be compared with them.\n{telling_lines(cause)}{remedy}",
        )
    return run


def gist(result: TestResult) -> str:
    return f"{result.id}: {result.failure.message}" if result.failure else f"{result.id}: {result.outcome}"
