"""The design phase: draft, review, and wait for approval."""

from autofix.config.load import load_user_config
from autofix.config.programs import is_allowed
from autofix.contracts.errors import InputError
from autofix.flows import asking, prompts
from autofix.flows.autopilot import DESIGN, DESIGN_GATE, DESIGN_REVIEW, FIRST_REVIEWER, papers, reviews, rounds
from autofix.flows.autopilot.papers import DESIGN_FILE, PLAN_FILE, Design, Draft, Opinion
from autofix.flows.bench import Work
from autofix.flows.standing import fingerprint
from autofix.host.text import visible
from autofix.jobs.stages import Done, NeedsApproval, Outcome, Redo


def write(work: Work) -> Outcome:
    if not (answer := work.step.answer):
        return asking.ask(work, "design", last=papers.latest(work.state, DESIGN, Draft))
    if way_out := asking.way_out(work, answer):
        return way_out
    try:
        design = papers.read(work, DESIGN_FILE, Design)
        _require_allowed_programs(work, design)
        return Done(Draft(design=design, plan=papers.read_text(work, PLAN_FILE)))
    except InputError as error:
        return papers.sent_back(work, "design", error)


def review(work: Work) -> Outcome:
    return reviews.opinion(work, "design_review", _mark(work), draft=draft_of(work))


def approval(work: Work) -> Outcome:
    mark, author = _mark(work), work.key_of(DESIGN)
    if mark in work.state.approved:
        _clear_the_desk(work)
        return Done()
    if work.state.unheard_feedback:
        return Redo(author, "The user asks for a change: see their last point.")
    opinion = work.output(DESIGN_REVIEW, Opinion, FIRST_REVIEWER)
    assert opinion
    if opinion.review.blockers and not opinion.is_final and rounds.may_redesign(work.now):
        return Redo(author, prompts.render("objections", blockers=opinion.review.blockers))
    summary = prompts.render("design_summary", draft=draft_of(work), review=opinion.review)
    return NeedsApproval(DESIGN_GATE, visible(summary), mark)


def draft_of(work: Work) -> Draft:
    draft = papers.latest(work.state, DESIGN, Draft)
    assert draft
    return draft


def _mark(work: Work) -> str:
    return fingerprint(work.spec.origin.base, draft_of(work).model_dump(mode="json"))


def _require_allowed_programs(work: Work, design: Design) -> None:
    user = load_user_config(work.bench.home.config_file)
    for scenario in design.scenarios:
        if not is_allowed(scenario.run[0], user):
            raise InputError(
                "program_not_allowed",
                f"The scenario {scenario.name!r} runs {scenario.run[0]!r}, which is not on the user's allow-list. "
                "Name the language's own tool, such as python, node, go or cargo, as a list of words with no shell.",
            )


def _clear_the_desk(work: Work) -> None:
    """Blue works here next. Neither the papers nor the designer's experiments are part of the change."""
    workspace, tree = work.bench.ready_workspace(work.now), work.bench.last_tree(work.now)
    workspace.write({DESIGN_FILE: None, PLAN_FILE: None})
    workspace.reset(tree, tree)
