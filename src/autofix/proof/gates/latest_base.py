"""If the base branch has moved, check that the change still passes when it is applied to the branch's tip."""

from dataclasses import replace

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.gates import GateStatus
from autofix.proof.case import Case, Judgement
from autofix.proof.gates import green, suite
from autofix.proof.reproduction import reproduce


def judge(case: Case) -> Judgement:
    if case.tip is None:
        return Judgement(GateStatus.SKIPPED, "no_base_branch", "The base is not a branch")
    if case.lab.store.tree_of(case.tip) == case.lab.base.id:
        return Judgement(GateStatus.PASSED, None, "The base branch has not moved")
    moved = f"base branch has moved to {case.tip[:10]}"
    replayed = case.lab.store.replay(case.lab.base.id, case.tree, case.tip)
    if replayed is None:
        message = f"Please review: the {moved}, and the change conflicts with it. It needs a rebase."
        return Judgement(GateStatus.REVIEW, "base_conflict", message)
    try:
        again = _on_the_tip(case, replace(case, lab=case.lab.at(case.tip), tree=replayed))
    except EnvironmentFault as fault:
        message = f"Please review: the {moved}, and the change could not be tested there. {fault.message}"
        return Judgement(GateStatus.REVIEW, "base_unusable", message, tree=replayed)
    if again.status is GateStatus.FAILED:
        message = f"Please review: the {moved}, and the change fails there. It needs a rebase. {again.message}"
        return Judgement(GateStatus.REVIEW, "fails_on_latest_base", message, again.evidence, replayed)
    return Judgement(GateStatus.PASSED, None, f"The {moved}, and the change passes there too", again.evidence, replayed)


def _on_the_tip(case: Case, replayed: Case) -> Judgement:
    found = reproduce(case)
    if found.tests and (objection := green.objection(replayed, found, [replayed.lab.test(replayed.tree, found.refs)])):
        return objection
    return suite.judge(replayed)
