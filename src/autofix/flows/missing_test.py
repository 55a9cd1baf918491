"""Under `verify --write-test`, have an agent write the regression test that a fix lacks."""

from dataclasses import replace

from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.tasks import AnswerStatus
from autofix.flows import agent_task, gate_stage
from autofix.jobs.spec import Attempt
from autofix.jobs.stages import Done, Redo, StageOutcome
from autofix.proof.case import Case
from autofix.runtime.context import StageContext
from autofix.runtime.workspace_script import write_source_patch

KIND = "reproduce"


def write_test(stage: StageContext, given: Case) -> StageOutcome:
    """Ask until a test flips or the attempts are spent. The gates then judge what there is."""
    if not (answer := stage.step.answer):
        if not _objections(stage, given):
            return Done()
        store = stage.lab.store
        workspace = stage.context.ready_workspace(stage.view)
        write_source_patch(workspace, store.patch(given.tests_only, given.tree, binary=True))
        fix = store.patch(stage.lab.base.id, given.tree).decode(errors="replace")
        return agent_task.ask(stage, KIND, prompt="missing-test", fix=fix)
    # Only its tests are taken, so the fix stays as it is.
    tree = Case(stage.lab, agent_task.snapshot(stage)).tests_onto(given.tree)
    attempts = gate_stage.attempts(stage, KIND)
    may_try_again = answer.status is AnswerStatus.DONE and stage.step.failed_attempts + 1 < attempts
    if may_try_again and (objections := _objections(stage, replace(given, tree=tree))):
        return Redo(stage.key, gate_stage.feedback_on(objections), attempts=attempts)
    remark = f"The agent answered {answer.status}: {answer.summary}" if answer.status is not AnswerStatus.DONE else ""
    return Done(Attempt(kind=KIND, tree=tree, summary="", remark=remark))


def _objections(stage: StageContext, case: Case) -> list[GateResult]:
    """Return the gates that show no test to flip. No agent can mend a gate that the machine has stopped."""
    gates = gate_stage.run_job_gates(stage, case, ["red", "green"])
    return [gate for gate in gates if gate.status in (GateStatus.FAILED, GateStatus.REVIEW)]
