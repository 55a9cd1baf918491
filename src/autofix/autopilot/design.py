"""Run the design phase: draft, review, and wait for approval."""

from autofix.autopilot import DESIGN, DESIGN_GATE, DESIGN_REVIEW, FIRST_REVIEWER, documents, rounds
from autofix.autopilot.documents import DESIGN_FILE, PLAN_FILE, Design, Draft, Opinion
from autofix.config.load import load_user_config
from autofix.config.programs import is_allowed
from autofix.contracts.errors import InputError
from autofix.flows import agent_task
from autofix.host.text import visible
from autofix.jobs.stages import Done, NeedsApproval, Redo, StageOutcome
from autofix.report.job_view import fingerprint
from autofix.runtime import prompts
from autofix.runtime.context import StageContext


def write(stage: StageContext) -> StageOutcome:
    if not (answer := stage.step.answer):
        return agent_task.ask(stage, "design", last=documents.latest(stage.state, DESIGN, Draft))
    if declined := agent_task.outcome_if_declined(stage, answer):
        return declined
    try:
        design = documents.read(stage, DESIGN_FILE, Design)
        _require_allowed_programs(stage, design)
        return Done(Draft(design=design, plan=documents.read_text(stage, PLAN_FILE)))
    except InputError as error:
        return documents.ask_again(stage, "design", error)


def review(stage: StageContext) -> StageOutcome:
    return documents.opinion(stage, "design_review", _draft_fingerprint(stage), draft=draft_of(stage))


def approval(stage: StageContext) -> StageOutcome:
    mark, author = _draft_fingerprint(stage), stage.key_of(DESIGN)
    if mark in stage.state.approved:
        documents.reset_workspace(stage, DESIGN_FILE, PLAN_FILE)  # blue works here next
        return Done()
    if stage.state.unheard_feedback:
        return Redo(author, rounds.CHANGE_REQUESTED)
    opinion = stage.output(DESIGN_REVIEW, Opinion, FIRST_REVIEWER)
    if opinion.review.blockers and not opinion.is_final and rounds.may_redesign(stage.view):
        return Redo(author, prompts.render("objections", blockers=opinion.review.blockers))
    summary = prompts.render("design_summary", draft=draft_of(stage), review=opinion.review)
    return NeedsApproval(DESIGN_GATE, visible(summary), mark)


def draft_of(stage: StageContext) -> Draft:
    draft = documents.latest(stage.state, DESIGN, Draft)
    assert draft
    return draft


def _draft_fingerprint(stage: StageContext) -> str:
    return fingerprint(stage.spec.origin.base, draft_of(stage).model_dump(mode="json"))


def _require_allowed_programs(stage: StageContext, design: Design) -> None:
    user = load_user_config(stage.context.home.config_file)
    for scenario in design.scenarios:
        if not is_allowed(scenario.run[0], user):
            raise InputError(
                "program_not_allowed",
                f"The scenario {scenario.name!r} runs {scenario.run[0]!r}, which is not on the user's allow-list. "
                "Name the language's own tool, such as python, node, go or cargo, as a list of words with no shell.",
            )
