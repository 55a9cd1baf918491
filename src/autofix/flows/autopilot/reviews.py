"""Ask a fresh agent for its opinion. It works in a copy of its own, and nothing that it changes there is kept."""

from dataclasses import replace

from autofix.contracts.errors import InputError
from autofix.contracts.tasks import AnswerStatus
from autofix.flows import asking
from autofix.flows.autopilot import papers
from autofix.flows.autopilot.papers import REVIEW_FILE, Opinion, Review
from autofix.flows.bench import Work
from autofix.host.text import shorten
from autofix.jobs.stages import Done, Outcome


def opinion(work: Work, kind: str, about: str, **values: object) -> Outcome:
    last = Opinion.model_validate(work.step.output) if work.step.output else None
    if not (answer := work.step.answer):
        if last and last.about == about:  # asking until a reviewer agrees would make any review pass
            return Done(last.model_copy(update={"is_final": True}))
        if not work.step.feedback:
            _lay_out(work)
        task = asking.ask(work, kind, is_blind=False, earlier=last.review.blockers if last else (), **values)
        # The user's words are there as background. The author has yet to act on them.
        return replace(task, feedback=work.step.feedback, heard=0)
    if answer.status is not AnswerStatus.DONE:
        excuse = f"The reviewer gave no review ({answer.status}). {shorten(answer.summary, 1000)}"
        return Done(Opinion(about=about, review=Review(blockers=(excuse,)), is_final=True))
    try:
        return Done(Opinion(about=about, review=papers.read(work, REVIEW_FILE, Review)))
    except InputError as error:
        return papers.sent_back(work, kind, error)


def _lay_out(work: Work) -> None:
    workspace, tree = work.bench.ready_workspace(work.now, work.key.slot), work.bench.last_tree(work.now)
    workspace.write({REVIEW_FILE: None})
    workspace.reset(tree, tree)
