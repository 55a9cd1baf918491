"""Check that the base's test suite runs, and record what already fails for `suite` to compare with."""

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import FailureKind, Finding, Outcome, TestResult, TestRun
from autofix.host.text import counted, telling_lines
from autofix.lab import grant_hints
from autofix.lab.lab import Lab
from autofix.proof.case import Case, Judgement, evidence

_REMEDY = "\nAdd a missing package with --with, or name the right command in .autofix.yml; `autofix init` tries it."
_NEVER_STARTED = (FailureKind.LOAD, FailureKind.FIXTURE, FailureKind.MISSING_NAME)


def base_run(lab: Lab) -> TestRun:
    """Run the suite on the base. Raise EnvironmentFault if it is too broken to compare anything with."""
    run = lab.test(lab.base.id)
    failures = run.having(Outcome.FAILED)
    started = run.having(Outcome.PASSED) or any(r.failure and r.failure.kind not in _NEVER_STARTED for r in failures)
    if run.problem or (failures and not started):
        cause = run.problem or f"No test got as far as running. The first problem, in {gist(failures[0])}"
        remedy = grant_hints.of_tests(lab, failures, run.problem).hint(lab) or _REMEDY
        raise EnvironmentFault(
            "baseline_broken",
            f"The base's own tests do not run, so nothing can be compared with them.\n{telling_lines(cause)}{remedy}",
        )
    return run


def gist(result: TestResult) -> str:
    return f"{result.id}: {result.failure.message}" if result.failure else f"{result.id}: {result.outcome}"


def judge(case: Case) -> Judgement:
    run = base_run(case.lab)
    failures = run.having(Outcome.FAILED)
    passed = f"{counted(len(run.having(Outcome.PASSED)), 'test')} passed on the base"
    message = f"{passed}; {len(failures):,} already failed" if failures else passed
    message += grant_hints.of_tests(case.lab, failures).hint(case.lab)
    notes = (Finding(code="already_fails", message=gist(result)) for result in failures)
    found = evidence(notes=notes, runs=[run.execution])
    if case.lab.scope is not None:
        message += (
            f"; only the {counted(len(case.lab.scope), 'test file')} that the change can reach count as the suite"
        )
    elif not run.results:
        message = "The base has no tests"
    return Judgement(GateStatus.PASSED, None, message, found, run.execution.tree)
