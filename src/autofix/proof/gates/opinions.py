"""Check that autopilot's reviewing agents name no blocker. An opinion can ask for review, but never rejects."""

from autofix.contracts.gates import GateStatus
from autofix.host.text import counted
from autofix.proof.case import Case, Judgement, evidence


def judge(case: Case) -> Judgement:
    shown = evidence(findings=case.blockers, notes=case.remarks)
    if not case.blockers:
        return Judgement(GateStatus.PASSED, None, "Not evidence: two reviewing agents name no blocker", shown)
    message = f"Not evidence: two reviewing agents name {counted(len(case.blockers), 'blocker')}. {case.blockers[0]}"
    return Judgement(GateStatus.REVIEW, "reviewer_objects", message, shown)
