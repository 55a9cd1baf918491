"""Blue implements the design, and later mends what QA finds."""

import textwrap
from collections.abc import Iterator

from autofix.contracts.tasks import AnswerStatus
from autofix.flows import asking, prompts, repairs
from autofix.flows.autopilot import ACCEPTANCE, AUTO_FIX, IMPLEMENT, RED, papers, red
from autofix.flows.autopilot.design import draft_of
from autofix.flows.bench import Work
from autofix.flows.spec import Attempt
from autofix.host.text import some
from autofix.jobs.stages import Done, Outcome, Redo
from autofix.sources.messages import LONGEST_SUBJECT


def implement(work: Work) -> Outcome:
    if not (answer := work.step.answer):
        return asking.ask(work, "implement", draft=draft_of(work), amendments=red.approval_remarks(work.now))
    return asking.way_out(work, answer) or Done(repairs.attempt(work, "implement", answer))


def auto_fix(work: Work) -> Outcome:
    """Leaves the tree that QA judges. With nothing to mend, it only joins blue's code and red's tests."""
    answer, frozen = work.step.answer, red.frozen_of(work)
    workspace, entries = work.bench.ready_workspace(work.now), work.lab.tree(frozen.tests).entries
    tests = {path: entries.get(path) for path in (*frozen.paths, *frozen.dropped)}
    if not answer and (work.step.feedback or work.state.unheard_feedback):
        workspace.write(tests)  # they may have been frozen anew
        amendments, tester = red.approval_remarks(work.now), papers.latest(work.state, ACCEPTANCE, Attempt, RED)
        return asking.ask(
            work, "auto_fix", draft=draft_of(work), frozen=frozen.paths, amendments=amendments, tester=tester
        )
    if answer and answer.status is AnswerStatus.TEST_IS_WRONG:
        return Redo(work.key_of(ACCEPTANCE, RED), prompts.render("disputed", claim=answer.summary))
    if answer and answer.status is AnswerStatus.NEEDS_INFO and (question := asking.way_out(work, answer)):
        return question
    own = asking.freeze(work, also_used_by="\n".join(map(work.lab.tree(frozen.tests).text, frozen.paths)))
    workspace.write(tests)
    tree = work.lab.store.overlay(own, tests)
    remark = " ".join(_remarks(work, own, tree))
    return Done(Attempt(kind="auto_fix", tree=tree, summary=_commit_message(work), remark=remark))


def has_given_up(work: Work) -> bool:
    answer = work.state.steps[work.key_of(AUTO_FIX)].answer
    return answer is not None and answer.status is AnswerStatus.GAVE_UP


def candidate_of(work: Work) -> Attempt:
    attempt = work.output(AUTO_FIX, Attempt)
    assert attempt
    return attempt


def _remarks(work: Work, own: str, joined: str) -> Iterator[str]:
    differing = work.lab.store.changes(own, joined)
    if work.key.round == 1 and not work.step.output:
        yield from filter(None, [red.why_not_apart(work.now)])
        if not work.step.answer and (lost := [change.path for change in differing if change.before]):
            yield f"Red and blue both wrote {some(lost)}, and red's was kept."
    if differing and work.step.answer:  # with no answer, it is what a person has just let red change
        yield f"The agent edited frozen tests, and autofix put them back: {some(each.path for each in differing)}."


def _commit_message(work: Work) -> str:
    """It tells of the round's feature, and not of the last thing that was mended in it."""
    first = work.state.steps[work.key_of(IMPLEMENT)].output or work.step.output
    own_words = work.step.answer.summary.strip() if work.step.answer else ""
    said = Attempt.model_validate(first).summary if first else own_words
    if 0 < len(said.partition("\n")[0]) <= LONGEST_SUBJECT:
        return said
    return f"{textwrap.shorten(work.spec.title, LONGEST_SUBJECT, placeholder='...')}\n\n{said}".strip()
