"""What every stage that needs an agent does: ask, and freeze what comes back."""

from collections.abc import Sequence

from autofix.contracts.errors import Exit
from autofix.contracts.sources import LeftOutFile
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.flows import prompts, team
from autofix.flows.bench import Work
from autofix.flows.learning import knowledge
from autofix.flows.spec import LeftOut
from autofix.flows.standing import left_out_note
from autofix.host.text import shorten
from autofix.jobs.stages import Ask, Block, Redo
from autofix.lab.formatting import formatted
from autofix.proof.gates.baseline import base_run

_WAYS_OUT = {
    AnswerStatus.CANNOT_REPRODUCE: ("could not reproduce the bug", "Give it more to go on", Exit.REJECTED),
    AnswerStatus.ALREADY_FIXED: ("says that the bug is already fixed", "If it is not, say why", Exit.REJECTED),
    AnswerStatus.NEEDS_INFO: ("has a question", "Answer it", Exit.NEEDS_PERSON),
    AnswerStatus.GAVE_UP: ("gave up", "Point it somewhere", Exit.REJECTED),
}


def ask(work: Work, kind: str, *, is_blind: bool = False, **values: object) -> Ask:
    """The task in the prompt of the same name. A blind one gets none of the user's words about the fix."""
    agent, feedback = team.agent_for(work.now, kind, work.key.slot), work.step.feedback
    notice = left_out_notice(work, work.key.slot)
    said = [] if is_blind else work.state.user_feedback
    from_user = (*(agent.instructions if agent else ()), *(() if is_blind else work.spec.hints), *said)
    known = {"notes": _notes(work, *from_user), "advice": work.spec.advice_for(kind)}
    instructions = prompts.render(kind, spec=work.spec, from_user=from_user, feedback=feedback, **(known | values))
    if notice not in instructions:  # feedback from a gate has it already
        instructions += f"\n\n{notice}"
    news = "\n\n".join(filter(None, [feedback, *said[work.state.heard :]]))
    return Ask(kind, instructions, news or None, heard=len(said))


def left_out_notice(work: Work, slot: str) -> str:
    """Tell an agent which of its new files stayed out of its change. The text is empty if none did."""
    files = work.now.left_out(slot)
    return prompts.render("left-out", files=files) if files else ""


def note_left_out(work: Work, files: Sequence[LeftOutFile]) -> None:
    if tuple(files) != work.now.left_out(work.key.slot):
        work.bench.job.note(left_out_note(work.key.slot), LeftOut(files=tuple(files)))


def _notes(work: Work, *said: str) -> list[knowledge.Note]:
    """From the base commit, so that an agent cannot write one for the next."""
    report = work.spec.report.text if work.spec.report else ""
    return knowledge.relevant(knowledge.notes_in(work.lab.base), "\n".join([report, *said]))


def way_out(work: Work, answer: Answer) -> Block | Redo | None:
    if answer.status not in _WAYS_OUT:
        return None
    what, remedy, exit_code = _WAYS_OUT[answer.status]
    words = shorten(answer.summary.strip(), 4000)
    if team.is_first_try(work.now, "repair"):
        return Redo(work.key, f"An earlier agent {what}. {words}", attempts=2)
    command = f"autofix revise --job {work.bench.job.id} --feedback '...'"
    said = f"The agent {what}:\n{words}" if words else f"The agent {what}."
    return Block(answer.status, f"{said}\n{remedy}: `{command}`", exit_code)


def freeze(work: Work, *, tidy: bool = True, also_used_by: str = "") -> str:
    """The tree of this step's workspace, formatted, and without what test runs write or the agent left lying around."""
    lab, workspace = work.lab, work.bench.workspace(work.now, work.key.slot)
    start, suite = work.bench.last_tree(work.now, work.key.slot), base_run(lab).execution
    tree, left_out = workspace.freeze_change(start, suite.created, also_used_by)
    note_left_out(work, left_out)
    tree = lab.store.overlay(tree, {path: lab.base.entries[path] for path in suite.rewritten if path in lab.base})
    tidied = formatted(lab, tree, since=start) if tidy else {}
    workspace.write(tidied)
    return lab.store.overlay(tree, tidied)
