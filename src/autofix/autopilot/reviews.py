"""Ask a fresh agent for its opinion. It works in a copy of its own, and nothing that it changes there is kept."""

from dataclasses import replace

from autofix.autopilot import documents
from autofix.autopilot.documents import REVIEW_FILE, Opinion, Review
from autofix.contracts.errors import InputError
from autofix.contracts.tasks import AnswerStatus
from autofix.flows import agent_task
from autofix.host.text import shorten
from autofix.jobs.stages import Done, StageOutcome
from autofix.runtime.context import StageContext


def opinion(stage: StageContext, kind: str, about: str, **values: object) -> StageOutcome:
    last = Opinion.model_validate(stage.step.output) if stage.step.output else None
    if not (answer := stage.step.answer):
        if last and last.about == about:  # asking until a reviewer agrees would make any review pass
            return Done(last.model_copy(update={"is_final": True}))
        if not stage.step.feedback:
            documents.reset_workspace(stage, REVIEW_FILE)
        task = agent_task.ask(stage, kind, is_blind=False, earlier=last.review.blockers if last else (), **values)
        # The user's words are there as background. The author has yet to act on them.
        return replace(task, feedback=stage.step.feedback, heard=0)
    if answer.status is not AnswerStatus.DONE:
        excuse = f"The reviewer gave no review ({answer.status}). {shorten(answer.summary, 1000)}"
        return Done(Opinion(about=about, review=Review(blockers=(excuse,)), is_final=True))
    try:
        return Done(Opinion(about=about, review=documents.read(stage, REVIEW_FILE, Review)))
    except InputError as error:
        return documents.ask_again(stage, kind, error)
