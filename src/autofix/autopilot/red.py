"""Run the stages of red, the agent that writes acceptance tests from the goal and the design alone.

Once the tests are frozen, only a person can let them change.
"""

from autofix.autopilot import ACCEPTANCE, DESIGN_GATE, FREEZE, RED, REFREEZE_GATE, documents, rounds
from autofix.autopilot.design import draft_of
from autofix.autopilot.documents import FrozenTests
from autofix.contracts.actions import ApprovalParts
from autofix.contracts.gates import GateStatus
from autofix.flows import agent_task, gate_stage, repairs
from autofix.host.text import visible
from autofix.jobs import events as ev
from autofix.jobs.spec import Attempt
from autofix.jobs.stages import Done, NeedsApproval, Redo, StageOutcome
from autofix.proof.case import Case
from autofix.proof.gate_table import Phase, gates_in
from autofix.report.job_view import JobView, fingerprint
from autofix.runtime import prompts
from autofix.runtime.context import StageContext

KIND = "acceptance"


def write_tests(stage: StageContext) -> StageOutcome:
    if answer := stage.step.answer:
        return agent_task.outcome_if_declined(stage, answer) or Done(repairs.attempt(stage, KIND, answer))
    if stage.key.round > 1 and not stage.step.feedback:
        return Done()
    # What the user said before the approval is in the design by now, and may speak of the plan.
    later = rounds.since(stage.context.job.events(), lambda e: isinstance(e, ev.Approved) and e.gate == DESIGN_GATE)
    amendments = [*approval_remarks(stage.view), *rounds.feedback_in(later)]
    return agent_task.ask(stage, KIND, is_blind=True, design=draft_of(stage).design, amendments=amendments)


def freeze(stage: StageContext) -> StageOutcome:
    attempt, author = documents.latest(stage.state, ACCEPTANCE, Attempt, RED), stage.key_of(ACCEPTANCE, RED)
    assert attempt
    lab, old = stage.lab, documents.latest(stage.state, FREEZE, FrozenTests)
    tests = lab.base.id if attempt.untestable else Case(lab, attempt.tree).tests_only
    case = Case(lab, tests, untestable=attempt.untestable, must_have_test=True, unrepaired=True, is_feature=True)
    gates = gate_stage.run_job_gates(stage, case, gates_in(Phase.ADMISSION, Phase.RED, autopilot=True))
    outcome = gate_stage.outcome_of(stage, gates, author, KIND)
    if not isinstance(outcome, Done):
        return outcome
    if case.changes and len(stage.context.attempts(RED)) == 1 and not old:
        # Once, and for free: some findings go away with the feature, and the rest can still be mended now.
        [lint] = gate_stage.run_job_gates(stage, case, ["checks"])
        if lint.status is GateStatus.FAILED:
            return Redo(author, gate_stage.feedback_on([lint]), [*gates, lint])
    if old and old.tests != tests and (waiting := _approval_of_new_tests(stage, old.tests, tests, attempt.summary)):
        return waiting
    paths = tuple(change.path for change in case.changes)
    dropped = tuple(path for path in (*old.paths, *old.dropped) if path not in paths) if old else ()
    return Done(FrozenTests(tests=tests, paths=paths, dropped=dropped, untestable=attempt.untestable), gates)


def frozen_of(stage: StageContext) -> FrozenTests:
    return stage.output(FREEZE, FrozenTests)


def approval_remarks(view: JobView) -> list[str]:
    return [each.feedback for each in view.state.approved.values() if each.gate == DESIGN_GATE and each.feedback]


def independence_caveat(view: JobView) -> str | None:
    if not view.spec.agent:
        return "An agent drove the job from outside, so nothing kept the tests' author from the plan or the code."
    if view.spec.agent.needs_the_terminal:
        return "Red and blue took turns at one terminal, so the same person saw the tests, the plan and the code."
    if not view.spec.isolation.files:
        return "No sandbox guarded the files, so nothing kept the tests' author from the plan or the code."
    return None


def _approval_of_new_tests(stage: StageContext, old: str, new: str, summary: str) -> StageOutcome | None:
    mark, author = fingerprint(stage.spec.origin.base, old, new), stage.key_of(ACCEPTANCE, RED)
    if mark in stage.state.approved:
        return None
    events = stage.context.job.events()
    if rounds.feedback_in(rounds.since(events, lambda e: isinstance(e, ev.TaskIssued) and e.kind == KIND)):
        undo = stage.lab.store.patch(new, old).decode(errors="replace")
        return Redo(author, prompts.render("refused", patch=undo))
    patch = stage.lab.store.patch(old, new).decode(errors="replace").replace("\r\n", "\n").strip()
    question = "The frozen acceptance tests were called wrong, and their author has changed them."
    words = f"\nIt says: {summary}" if summary else ""
    parts = ApprovalParts(patch=visible(patch), description=visible(question + words))
    return NeedsApproval.of_change(REFREEZE_GATE, parts, mark)
