"""Recognise tests that fail because the sandbox denies them something, which says nothing about a change."""

from dataclasses import replace

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import Outcome
from autofix.lab import grant_hints
from autofix.proof.base_suite import base_run, gist
from autofix.proof.case import Case, Judgement


def allowing_for_the_sandbox(case: Case, judgement: Judgement) -> Judgement:
    """Name the grant that the failed tests need. If the base's tests need it too, blame the environment."""
    if judgement.status not in (GateStatus.FAILED, GateStatus.ERROR):
        return judgement
    lab, tests = case.lab, judgement.evidence.tests
    if not (hint := grant_hints.of_tests(lab, tests).hint(lab)):
        return judgement
    base = base_run(lab)
    lacking = grant_hints.of_tests(lab, base.having(Outcome.FAILED))
    passed = {test.id for test in base.having(Outcome.PASSED)}
    if all(test.id not in passed and grant_hints.of_tests(lab, [test]).shares_a_grant_with(lacking) for test in tests):
        message = (
            f"The change's tests cannot run in the sandbox, and neither can some of the base's. {gist(tests[0])}{hint}"
        )
        return replace(judgement, status=GateStatus.ERROR, reason_code="grant_needed", message=message)
    return replace(judgement, message=judgement.message + hint)
