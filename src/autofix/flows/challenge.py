"""A second agent writes tests without seeing the fix. The fixer learns only how they fail."""

from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.tasks import AnswerStatus
from autofix.flows import asking, prompts
from autofix.flows.bench import Work
from autofix.flows.spec import Attempt
from autofix.jobs import events as ev
from autofix.jobs.events import Key
from autofix.jobs.stages import Done, Outcome, Redo, Stage

KIND = SLOT = "challenge"
STAGE = "challenge_agent_required"
STEP = (STAGE, SLOT)


def stage(*needs: str) -> Stage[Work]:
    return Stage(STAGE, _write_tests, SLOT, needs)


def blind_tests(work: Work) -> str | None:
    """The challenger's tree. Its tests serve every round."""
    output = work.state.steps[Key(1, STAGE, SLOT)].output
    return Attempt.model_validate(output).tree if output else None


def symptoms(work: Work, gates: list[GateResult], author: Key) -> Redo | None:
    """Once a round, and at no cost in attempts: the challenger may be the one who is wrong."""
    failed = next((gate for gate in gates if gate.name == KIND and gate.status is GateStatus.REVIEW), None)
    if not failed or any(map(_carries_symptoms, _returns(work))):
        return None
    return Redo(author, prompts.render("symptoms", tests=failed.evidence.tests), gates)


def is_being_answered(work: Work) -> bool:
    """Whether the repair came back last because of the challenge."""
    return any(map(_carries_symptoms, _returns(work)[-1:]))


def _returns(work: Work) -> list[ev.Reopened]:
    events = work.bench.job.events()
    return [event for event in events if isinstance(event, ev.Reopened) and event.keys[0].round == work.key.round]


def _carries_symptoms(event: ev.Reopened) -> bool:
    return not event.counts and any(gate.name == KIND for gate in event.gates)


def _write_tests(work: Work) -> Outcome:
    if work.step.output:  # the first test was written again, which is nothing to the challenger
        return Done(Attempt.model_validate(work.step.output))
    if not (answer := work.step.answer):
        return asking.ask(work, KIND, is_blind=True)
    tree = asking.freeze(work, tidy=False) if answer.status is AnswerStatus.DONE else work.lab.base.id
    return Done(Attempt(kind=KIND, tree=tree, summary=""))
