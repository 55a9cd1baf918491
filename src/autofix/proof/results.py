"""The gate results that no gate's run produces, and the check that a tree has all the results that it needs."""

from collections.abc import Sequence

from autofix.contracts.gates import GateResult, GateStatus, Verdict
from autofix.proof.gate_table import GATES

NOT_MENDED = "not_mended"
NOT_RUN_BECAUSE = "Not run, because "


def not_reached(name: str, tree: str, cause: str = "the job has not got this far") -> GateResult:
    message = NOT_RUN_BECAUSE + cause
    return GateResult(name=name, status=GateStatus.SKIPPED, reason_code="not_reached", message=message, tree=tree)


def left_for_review(failed: GateResult) -> GateResult:
    """Turn a failure that autopilot could not mend into a point that the user may accept."""
    message = f"Please review: this gate FAILED, and auto-fix did not mend it. {failed.message}"
    return failed.model_copy(update={"status": GateStatus.REVIEW, "reason_code": NOT_MENDED, "message": message})


def missing_gates(results: Sequence[GateResult], tree: str) -> list[str]:
    """Return the required gates that have not judged this tree."""
    is_pass = Verdict.of(results).is_pass
    judged = {
        result.name
        for result in results
        if (gate := GATES.get(result.name))
        and (result.tree == tree or gate.tree != "change")
        and (result.status is not GateStatus.SKIPPED or gate.may_skip or not is_pass)
    }
    return [name for name, gate in GATES.items() if gate.required and name not in judged]
