"""The plan of an autopilot job, and its last steps."""

from autofix.contracts.gates import Verdict
from autofix.flows import gating, prompts, publishing
from autofix.flows.autopilot import (
    ACCEPT,
    ACCEPT_GATE,
    ACCEPTANCE,
    AUTO_FIX,
    CONFORMANCE,
    DESIGN,
    DESIGN_APPROVAL,
    DESIGN_REVIEW,
    FIRST_REVIEWER,
    FREEZE,
    IMPLEMENT,
    LAST_TIER,
    QA,
    QUALITY,
    RED,
    SECOND_REVIEWER,
    blue,
    design,
    qa,
    red,
)
from autofix.flows.bench import Work
from autofix.flows.delivery import deliver
from autofix.flows.fix import BASELINE, DELIVERY
from autofix.flows.publishing.stage import publish_check
from autofix.flows.reports import shown_patch
from autofix.flows.spec import JobSpec
from autofix.flows.standing import fingerprint
from autofix.host.text import visible
from autofix.jobs.stages import Done, NeedsApproval, Outcome, Redo, Stage
from autofix.jobs.state import State

_MORE_IS_ASKED = "The user asks for a change: see their last point."


def plan(spec: JobSpec, state: State) -> list[Stage[Work]]:
    # There is one terminal, so agents that need it take turns. No `needs` means: after the stage before.
    in_turn = bool(spec.agent and spec.agent.needs_the_terminal)
    scenarios, reviews = f"{QA}scenarios", ((CONFORMANCE, FIRST_REVIEWER), (QUALITY, SECOND_REVIEWER))
    return [
        Stage(BASELINE, gating.baseline),
        *(_first_round(in_turn) if state.round == 1 else _later_round()),
        Stage(f"{QA}admission", qa.admission),
        Stage(f"{QA}affected", qa.affected),
        Stage(f"{QA}acceptance", qa.tier("green")),
        Stage(f"{QA}checks", qa.tier(*qa.PROJECT_GATES)),
        Stage(scenarios, qa.tier("scenarios")),
        Stage(CONFORMANCE, qa.review("conformance_review"), FIRST_REVIEWER),
        Stage(QUALITY, qa.review("quality_review"), SECOND_REVIEWER, None if in_turn else (scenarios,)),
        Stage(f"{QA}opinions", qa.opinions, needs=reviews),
        Stage(LAST_TIER, qa.integration),
        Stage(ACCEPT, _accept),
        Stage(DELIVERY, _deliver),
        Stage(publishing.STAGE, publish_check),
    ]


def _first_round(in_turn: bool) -> list[Stage[Work]]:
    # In turn, red waits for blue: were it the other way round, a disputed test would have blue start again.
    acceptance = Stage(ACCEPTANCE, red.write_tests, RED, None if in_turn else (DESIGN_APPROVAL,))
    implement = Stage(IMPLEMENT, blue.implement, needs=(DESIGN_APPROVAL,))
    return [
        Stage(DESIGN, design.write),
        Stage(DESIGN_REVIEW, design.review, FIRST_REVIEWER),
        Stage(DESIGN_APPROVAL, design.approval),
        *([implement, acceptance] if in_turn else [acceptance, implement]),
        Stage(FREEZE, red.freeze, needs=((ACCEPTANCE, RED),)),
        Stage(AUTO_FIX, blue.auto_fix, needs=(IMPLEMENT, FREEZE)),
    ]


def _later_round() -> list[Stage[Work]]:
    return [Stage(ACCEPTANCE, red.write_tests, RED), Stage(FREEZE, red.freeze), Stage(AUTO_FIX, blue.auto_fix)]


def _accept(work: Work) -> Outcome:
    if work.state.unheard_feedback:
        return Redo(work.key_of(AUTO_FIX), _MORE_IS_ASKED)
    now, tree = work.now, blue.candidate_of(work).tree
    verdict = Verdict.of(now.gates)
    mark = fingerprint(work.spec.origin.base, work.key.round, tree, verdict, sorted(now.review_points))
    if mark in work.state.approved:
        return Done()
    checked = prompts.render("result_summary", gates=now.gates)
    effect = f"Accept this change as {verdict}, and deliver it."
    if now.open_points:
        effect += f" That accepts the open points: {', '.join(gate.name for gate in now.open_points.values())}."
    if caveat := red.why_not_apart(now):
        effect += f"\n{caveat}"
    patch = shown_patch(work.bench, now, tree).replace("\r\n", "\n").strip()
    return NeedsApproval(ACCEPT_GATE, visible(publishing.RULE.join([patch, checked, effect])), mark)


def _deliver(work: Work) -> Outcome:
    if work.state.unheard_feedback and not work.now.delivery:
        return Redo(work.key_of(AUTO_FIX), _MORE_IS_ASKED)
    return deliver(work, blue.candidate_of(work))
