"""Check that the base's test suite runs, and record what already fails for `suite` to compare with."""

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import Finding, Outcome
from autofix.host.text import counted
from autofix.lab import grant_hints
from autofix.proof.base_suite import base_run, gist
from autofix.proof.case import Case, Judgement, evidence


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
