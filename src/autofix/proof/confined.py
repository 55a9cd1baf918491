"""A test that the sandbox stops says nothing about a change."""

from dataclasses import replace

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import Outcome
from autofix.lab import needs
from autofix.proof.case import Case, Judgement
from autofix.proof.gates.baseline import base_run, gist


def allowing_for_the_sandbox(case: Case, judgement: Judgement) -> Judgement:
    """Offer the grant. If the base's own tests lack it too, the failure is the environment's and not the change's."""
    if judgement.status not in (GateStatus.FAILED, GateStatus.ERROR):
        return judgement
    lab, tests = case.lab, judgement.evidence.tests
    own = needs.of_tests(lab, tests)
    if not (hint := own.hint(lab)):
        return judgement
    if own.shares_a_grant_with(needs.of_tests(lab, base_run(lab).having(Outcome.FAILED))):
        message = f"The regression test cannot run here, like some of the base's. {gist(tests[0])}{hint}"
        return replace(judgement, status=GateStatus.ERROR, reason_code="grant_needed", message=message)
    return replace(judgement, message=judgement.message + hint)
