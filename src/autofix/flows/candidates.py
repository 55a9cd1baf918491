"""Run several repairs side by side against one frozen test. Fewer review points win, then the smaller diff."""

from collections.abc import Sequence

from autofix.contracts.gates import GateResult, GateStatus, Verdict
from autofix.contracts.model import Model
from autofix.contracts.tasks import AnswerStatus
from autofix.flows import agent_task, gate_stage, repairs
from autofix.flows.repairs import REPAIR
from autofix.host.text import counted
from autofix.jobs.spec import Attempt
from autofix.jobs.stages import Block, Done, Redo, Stage, StageOutcome
from autofix.runtime import team
from autofix.runtime.context import StageContext

CHECK = "candidate_verified"


class CandidateScore(Model):
    is_out: bool
    review_points: int = 0
    changed_lines: int = 0
    why: str = ""


def stages(slots: Sequence[str], after: str) -> list[Stage[StageContext]]:
    """Return the candidates' stages, followed by the job's own repair stage, which takes over the winner."""
    return [
        *(Stage(REPAIR, _repair, slot, needs=(after,)) for slot in slots),
        *(Stage(CHECK, _check, slot, needs=((REPAIR, slot),)) for slot in slots),
        Stage(REPAIR, _choose, needs=tuple((CHECK, slot) for slot in slots)),
    ]


def _repair(stage: StageContext) -> StageOutcome:
    if not (answer := stage.step.answer):
        return repairs.ask(stage)
    return Done(repairs.attempt(stage, "repair", answer) if answer.status is AnswerStatus.DONE else None)


def _check(stage: StageContext) -> StageOutcome:
    author = stage.key_of(REPAIR, stage.key.slot)
    if not stage.state.steps[author].output:
        answer = stage.state.steps[author].answer
        return Done(CandidateScore(is_out=True, why=f"{answer.status}: {answer.summary}" if answer else ""))
    case = repairs.case_of(stage, stage.output(REPAIR, Attempt, stage.key.slot))
    gates = repairs.targeted_gates(stage, case)
    if Verdict.of(gates) not in (Verdict.REJECTED, Verdict.INCONCLUSIVE):
        gates += gate_stage.run_job_gates(stage, case, repairs.FULL_GATES)
    outcome = gate_stage.outcome_of(stage, gates, author)
    if isinstance(outcome, Block):
        return outcome
    if isinstance(outcome, Redo):
        has_more = stage.state.steps[author].failed_attempts + 1 < (outcome.attempts or 0)
        return outcome if has_more else Done(CandidateScore(is_out=True, why=_first_failure(gates)), gates)
    lines = sum(sum(count) for count in stage.lab.store.line_counts(stage.lab.base.id, case.tree).values() if count)
    points = sum(gate.status is GateStatus.REVIEW for gate in gates)
    return Done(CandidateScore(is_out=False, review_points=points, changed_lines=lines), gates)


def _choose(stage: StageContext) -> StageOutcome:
    slots = team.candidate_slots(stage.spec)
    scores = {slot: stage.output(CHECK, CandidateScore, slot) for slot in slots}
    passing = [slot for slot, score in scores.items() if not score.is_out]
    if not passing:
        reasons = "\n".join(f"- {slot}: {score.why}" for slot, score in scores.items())
        return Redo(stage.key, f"{counted(len(slots), 'other repair')} did not pass:\n{reasons}", attempts=1)
    winner = min(passing, key=lambda slot: (scores[slot].review_points, scores[slot].changed_lines))
    attempt = stage.output(REPAIR, Attempt, winner)
    # Feedback on the winner is worked on in the main workspace.
    stage.context.ready_workspace(stage.view).reset(attempt.tree, stage.context.last_tree(stage.view))
    agent_task.note_left_out(stage, stage.view.left_out(winner))
    remark = f"{winner} won: {len(passing)} of {len(slots)} candidates passed, and it changes "
    remark += f"{counted(scores[winner].changed_lines, 'line')}."
    stage.context.progress.say(remark)
    return Done(attempt.model_copy(update={"remark": remark}))


def _first_failure(gates: Sequence[GateResult]) -> str:
    bad = (gate for gate in gates if gate.status in (GateStatus.FAILED, GateStatus.ERROR))
    return next(f"{gate.name}: {gate.message}" for gate in bad)
