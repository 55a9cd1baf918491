"""Run the stages of blue, the agent that implements the design and later fixes what QA finds."""

import textwrap
from collections.abc import Iterator

from autofix.autopilot import ACCEPTANCE, AUTO_FIX, IMPLEMENT, RED, documents, red
from autofix.autopilot.design import draft_of
from autofix.contracts.tasks import LONGEST_SUBJECT, AnswerStatus
from autofix.flows import agent_task, repairs
from autofix.host.text import some
from autofix.jobs.spec import Attempt
from autofix.jobs.stages import Done, Redo, StageOutcome
from autofix.runtime import prompts
from autofix.runtime.context import StageContext


def implement(stage: StageContext) -> StageOutcome:
    if not (answer := stage.step.answer):
        return agent_task.ask(stage, "implement", draft=draft_of(stage), amendments=red.approval_remarks(stage.view))
    return agent_task.outcome_if_declined(stage, answer) or Done(repairs.attempt(stage, "implement", answer))


def auto_fix(stage: StageContext) -> StageOutcome:
    """Produce the tree that QA judges. With nothing to fix, only join blue's code and red's tests."""
    answer, frozen = stage.step.answer, red.frozen_of(stage)
    workspace, entries = stage.context.ready_workspace(stage.view), stage.lab.tree(frozen.tests).entries
    tests = {path: entries.get(path) for path in (*frozen.paths, *frozen.dropped)}
    if not answer and (stage.step.feedback or stage.state.unheard_feedback):
        workspace.write(tests)  # they may have been frozen anew
        amendments, tester = red.approval_remarks(stage.view), documents.latest(stage.state, ACCEPTANCE, Attempt, RED)
        return agent_task.ask(
            stage, "auto_fix", draft=draft_of(stage), frozen=frozen.paths, amendments=amendments, tester=tester
        )
    if answer and answer.status is AnswerStatus.TEST_IS_WRONG:
        return Redo(stage.key_of(ACCEPTANCE, RED), prompts.render("disputed", claim=answer.summary))
    needs_info = answer and answer.status is AnswerStatus.NEEDS_INFO
    if answer and needs_info and (question := agent_task.outcome_if_declined(stage, answer)):
        return question
    own = agent_task.snapshot(stage, also_used_by="\n".join(map(stage.lab.tree(frozen.tests).text, frozen.paths)))
    workspace.write(tests)
    tree = stage.lab.store.overlay(own, tests)
    remark = " ".join(_remarks(stage, own, tree))
    return Done(Attempt(kind="auto_fix", tree=tree, summary=_commit_message(stage), remark=remark))


def candidate_of(stage: StageContext) -> Attempt:
    return stage.output(AUTO_FIX, Attempt)


def _remarks(stage: StageContext, own: str, joined: str) -> Iterator[str]:
    differing = stage.lab.store.changes(own, joined)
    if stage.key.round == 1 and not stage.step.output:
        yield from filter(None, [red.independence_caveat(stage.view)])
        if not stage.step.answer and (lost := [change.path for change in differing if change.before]):
            yield f"Red and blue both wrote {some(lost)}, and red's was kept."
    if differing and stage.step.answer:  # with no answer, it is what a person has just let red change
        yield f"The agent edited frozen tests, and autofix put them back: {some(each.path for each in differing)}."


def _commit_message(stage: StageContext) -> str:
    """Return a message about this round's feature, not about the last thing that was fixed in it."""
    first = stage.state.steps[stage.key_of(IMPLEMENT)].output or stage.step.output
    own_words = stage.step.answer.summary.strip() if stage.step.answer else ""
    said = Attempt.model_validate(first).summary if first else own_words
    if 0 < len(said.partition("\n")[0]) <= LONGEST_SUBJECT:
        return said
    return f"{textwrap.shorten(stage.spec.title, LONGEST_SUBJECT, placeholder='...')}\n\n{said}".strip()
