"""A second agent writes tests without seeing the fix. The fixer learns only how they fail."""

from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.tasks import AnswerStatus
from autofix.flows import agent_task
from autofix.jobs import events as ev
from autofix.jobs.events import Key
from autofix.jobs.spec import CHALLENGE, Attempt
from autofix.jobs.stages import Done, Redo, Stage, StageOutcome
from autofix.runtime import prompts
from autofix.runtime.context import StageContext

STAGE = "challenge_agent_required"
STEP = (STAGE, CHALLENGE)


def stage(*needs: str) -> Stage[StageContext]:
    return Stage(STAGE, _write_tests, CHALLENGE, needs)


def blind_tests(stage: StageContext) -> str | None:
    """Return the tree with the challenger's tests. They serve every round."""
    output = stage.state.steps[Key(1, STAGE, CHALLENGE)].output
    return Attempt.model_validate(output).tree if output else None


def symptoms(stage: StageContext, gates: list[GateResult], author: Key) -> Redo | None:
    """Send failed challenge tests to the fixer, once a round. It costs no attempt, since they may be wrong."""
    failed = next((gate for gate in gates if gate.name == CHALLENGE and gate.status is GateStatus.REVIEW), None)
    if not failed or any(map(_carries_symptoms, _reopenings(stage))):
        return None
    return Redo(author, prompts.render("symptoms", tests=failed.evidence.tests), gates)


def is_being_answered(stage: StageContext) -> bool:
    """Say whether the repair was last sent back because of the challenge."""
    return any(map(_carries_symptoms, _reopenings(stage)[-1:]))


def _reopenings(stage: StageContext) -> list[ev.Reopened]:
    events = stage.context.job.events()
    return [event for event in events if isinstance(event, ev.Reopened) and event.keys[0].round == stage.key.round]


def _carries_symptoms(event: ev.Reopened) -> bool:
    return not event.counts and any(gate.name == CHALLENGE for gate in event.gates)


def _write_tests(stage: StageContext) -> StageOutcome:
    if stage.step.output:  # the first test was written again, which is nothing to the challenger
        return Done(Attempt.model_validate(stage.step.output))
    if not (answer := stage.step.answer):
        return agent_task.ask(stage, CHALLENGE, is_blind=True)
    tree = agent_task.snapshot(stage, run_formatters=False) if answer.status is AnswerStatus.DONE else stage.lab.base.id
    return Done(Attempt(kind=CHALLENGE, tree=tree, summary=""))
