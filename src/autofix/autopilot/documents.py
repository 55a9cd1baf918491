"""Take in designs and reviews. Their authors write files in the workspace, as every kind of agent can."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from autofix.config.load import SIZE_LIMIT, S, parse
from autofix.config.scenario import Scenario, Words
from autofix.config.settings import Section
from autofix.contracts.errors import InputError
from autofix.contracts.model import M, Model
from autofix.contracts.tasks import AnswerStatus
from autofix.flows import agent_task, gate_stage
from autofix.host import files
from autofix.host.redact import redact
from autofix.host.text import decoded, fenced, shorten
from autofix.jobs.events import MAIN, Key
from autofix.jobs.stages import Done, Redo, StageOutcome
from autofix.jobs.state import State
from autofix.runtime.context import StageContext

DESIGN_FILE, PLAN_FILE, REVIEW_FILE = "autofix-design.yml", "autofix-plan.md", "autofix-review.yml"


class Design(Section):
    goal: Words
    approach: Words
    files: Annotated[tuple[Words, ...], Field(min_length=1)]
    risks: tuple[Words, ...] = ()
    test_strategy: Words
    scenarios: Annotated[tuple[Scenario, ...], Field(min_length=1, max_length=3)]


class Draft(Model):
    design: Design
    plan: str
    """The plan is never shown to red, the agent that writes the acceptance tests."""


class Review(Section):
    blockers: tuple[Words, ...]
    remarks: tuple[Words, ...] = ()


class Opinion(Model):
    about: str
    """This is the fingerprint of the draft, or the id of the tree, that was reviewed."""
    review: Review
    is_final: bool = False
    """This is true if sending the work back would not help: it is unchanged, or the reviewer gave no review."""


class FrozenTests(Model):
    tests: str
    """This is the id of the base's tree with the acceptance tests added."""
    paths: tuple[str, ...]
    dropped: tuple[str, ...] = ()
    """These files were among the frozen tests earlier, and no longer are."""
    untestable: str | None = None


def latest(state: State, stage: str, model: type[M], slot: str = MAIN) -> M | None:
    """Return a stage's output from the last round in which it had one."""
    outputs = (state.steps[Key(number, stage, slot)].output for number in range(state.round, 0, -1))
    return next((model.model_validate(output) for output in outputs if output), None)


def read_text(stage: StageContext, name: str) -> str:
    path = stage.context.workspace(stage.view, stage.key.slot).path / name
    if path.is_symlink() or not path.is_file():  # a link could show us any file
        raise InputError("paper_missing", f"There is no plain file {name} at the top of the workspace. Write it.")
    if not (text := decoded(files.read_limited(path, SIZE_LIMIT, "this file"), name).strip()):
        raise InputError("paper_missing", f"{name} is empty. Write it.")
    return redact(text)


def read(stage: StageContext, name: str, model: type[S]) -> S:
    return parse(model, read_text(stage, name).encode(), name)


def reset_workspace(stage: StageContext, *documents: str) -> None:
    """Remove these documents and every other edit from the stage's workspace."""
    workspace, tree = stage.context.ready_workspace(stage.view, stage.key.slot), stage.context.last_tree(stage.view)
    workspace.write(dict.fromkeys(documents))
    workspace.reset(tree, tree)


def ask_again(stage: StageContext, kind: str, error: InputError) -> Redo:
    feedback = f"autofix could not use what you wrote:\n\n{fenced(error.message)}"
    return Redo(stage.key, feedback, attempts=gate_stage.attempts(stage, kind, stage.key.slot))


def opinion(stage: StageContext, kind: str, about: str, **values: object) -> StageOutcome:
    """Ask a fresh agent for its review. It works in a copy of its own, and nothing that it changes there is kept."""
    last = Opinion.model_validate(stage.step.output) if stage.step.output else None
    if not (answer := stage.step.answer):
        if last and last.about == about:  # asking until a reviewer agrees would make any review pass
            return Done(last.model_copy(update={"is_final": True}))
        if not stage.step.feedback:
            reset_workspace(stage, REVIEW_FILE)
        task = agent_task.ask(
            stage, kind, is_blind=False, prompt=kind, earlier=last.review.blockers if last else (), **values
        )
        # The user's words are there as background. The author has yet to act on them.
        return replace(task, feedback=stage.step.feedback, heard=0)
    if answer.status is not AnswerStatus.DONE:
        excuse = f"The reviewer gave no review ({answer.status}). {shorten(answer.summary, 1000)}"
        return Done(Opinion(about=about, review=Review(blockers=(excuse,)), is_final=True))
    try:
        return Done(Opinion(about=about, review=read(stage, REVIEW_FILE, Review)))
    except InputError as error:
        return ask_again(stage, kind, error)
