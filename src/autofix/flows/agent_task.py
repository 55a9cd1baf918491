"""Give an agent a task, and take in the files that it hands back."""

from collections.abc import Sequence

from autofix.contracts.errors import Exit
from autofix.contracts.sources import LeftOutFile
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.host.text import shorten
from autofix.jobs.spec import LeftOut
from autofix.jobs.stages import Ask, Block, Redo
from autofix.lab.formatting import formatted
from autofix.proof.base_suite import base_run
from autofix.report.job_view import LEFT_OUT_NOTE
from autofix.runtime import knowledge, prompts, team
from autofix.runtime.context import StageContext

_DECLINED = {
    AnswerStatus.CANNOT_REPRODUCE: ("could not reproduce the bug", "Give it more to go on", Exit.REJECTED),
    AnswerStatus.ALREADY_FIXED: ("says that the bug is already fixed", "If it is not, say why", Exit.REJECTED),
    AnswerStatus.NEEDS_INFO: ("has a question", "Answer it", Exit.NEEDS_PERSON),
    AnswerStatus.GAVE_UP: ("gave up", "Tell it where to look", Exit.REJECTED),
}


def ask(stage: StageContext, kind: str, *, is_blind: bool = False, prompt: str = "", **values: object) -> Ask:
    """Make a task from `prompt`, by default the one named `kind`. A blind task gets no hints and no feedback."""
    agent, feedback = team.agent_for(stage.view, kind, stage.key.slot), stage.step.feedback
    notice = left_out_notice(stage, stage.key.slot)
    said = [] if is_blind else stage.state.user_feedback
    from_user = (*(agent.instructions if agent else ()), *(() if is_blind else stage.spec.hints), *said)
    # The notes come from the base commit, so that no agent can write one for the next.
    notes = knowledge.relevant(knowledge.notes_in(stage.lab.base), "\n".join([stage.spec.report_text, *from_user]))
    known = {
        "flow": stage.view.flow,
        "notes": notes,
        "guides": knowledge.guides_for_agents(stage.lab.base, stage.lab.project.root),
        "advice": stage.spec.advice_for(kind),
    }

    def written(*, for_person: bool) -> str:
        facts = known | values | {"for_person": for_person}
        text = prompts.render(prompt or kind, spec=stage.spec, from_user=from_user, feedback=feedback, **facts)
        return text if notice in text else f"{text}\n\n{notice}"  # feedback from a gate has it already

    for_person = written(for_person=True) if agent and agent.is_person else None
    news = "\n\n".join(filter(None, [feedback, *said[stage.state.heard :]]))
    return Ask(kind, written(for_person=False), news or None, heard=len(said), instructions_for_person=for_person)


def left_out_notice(stage: StageContext, slot: str) -> str:
    """Tell an agent which of its new files stayed out of its change. The text is empty if none did."""
    files = stage.view.left_out(slot)
    return prompts.render("left-out", files=files) if files else ""


def note_left_out(stage: StageContext, files: Sequence[LeftOutFile]) -> None:
    if tuple(files) != stage.view.left_out(stage.key.slot):
        stage.context.job.note(LEFT_OUT_NOTE.format(stage.key.slot), LeftOut(files=tuple(files)))


def outcome_if_declined(stage: StageContext, answer: Answer) -> Block | Redo | None:
    if answer.status not in _DECLINED:
        return None
    what, remedy, exit_code = _DECLINED[answer.status]
    words = shorten(answer.summary.strip(), 4000)
    if team.is_first_try(stage.view, "repair"):
        return Redo(stage.key, f"An earlier agent {what}. {words}", attempts=2)
    command = f"autofix revise --job {stage.context.job.id} --feedback '...'"
    said = f"The agent {what}:\n{words}" if words else f"The agent {what}."
    return Block(answer.status, f"{said}\n{remedy}: `{command}`", exit_code)


def snapshot(stage: StageContext, *, run_formatters: bool = True, also_used_by: str = "") -> str:
    """Return the tree of this step's workspace, formatted, and without test output or stray files."""
    lab, workspace = stage.lab, stage.context.workspace(stage.view, stage.key.slot)
    start, suite = stage.context.last_tree(stage.view, stage.key.slot), base_run(lab).execution
    tree, left_out = workspace.freeze_change(start, suite.created, also_used_by)
    note_left_out(stage, left_out)
    tree = lab.store.overlay(tree, {path: lab.base.entries[path] for path in suite.rewritten if path in lab.base})
    reformatted = formatted(lab, tree, since=start) if run_formatters else {}
    workspace.write(reformatted)
    return lab.store.overlay(tree, reformatted)
