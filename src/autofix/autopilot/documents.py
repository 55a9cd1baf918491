"""Read what designers and reviewers hand in. They write files in the workspace, as every kind of agent can."""

from typing import Annotated, TypeVar

from pydantic import Field

from autofix.config.load import SIZE_LIMIT, parse
from autofix.config.scenario import Scenario, Words
from autofix.config.settings import Section
from autofix.contracts.errors import InputError
from autofix.contracts.model import Model
from autofix.flows import gate_stage
from autofix.host import files
from autofix.host.redact import redact
from autofix.host.text import decoded, fenced
from autofix.jobs.events import MAIN, Key
from autofix.jobs.stages import Redo
from autofix.jobs.state import State
from autofix.runtime.context import StageContext

DESIGN_FILE, PLAN_FILE, REVIEW_FILE = "autofix-design.yml", "autofix-plan.md", "autofix-review.yml"

M = TypeVar("M", bound=Model)
S = TypeVar("S", bound=Section)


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
