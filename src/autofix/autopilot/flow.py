"""The plan of an autopilot job, and its last steps."""

from autofix.autopilot import (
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
from autofix.contracts.approvals import ApprovalParts
from autofix.contracts.gates import Verdict
from autofix.flows import gate_stage, publishing
from autofix.flows.delivery import deliver
from autofix.flows.fix import BASELINE, DELIVERY
from autofix.flows.publishing.stage import publish_check
from autofix.host.text import visible
from autofix.jobs.spec import JobSpec
from autofix.jobs.stages import Done, NeedsApproval, Redo, Stage, StageOutcome
from autofix.jobs.state import State
from autofix.proof.gate_table import Phase, gates_in
from autofix.report.job_view import fingerprint
from autofix.runtime import prompts
from autofix.runtime.context import StageContext
from autofix.runtime.report_files import shown_patch

_MORE_IS_ASKED = "The user asks for a change: see their last point."


def plan(spec: JobSpec, state: State) -> list[Stage[StageContext]]:
    # There is one terminal, so agents that need it take turns. No `needs` means: after the stage before.
    in_turn = bool(spec.agent and spec.agent.needs_the_terminal)
    scenarios, reviews = f"{QA}scenarios", ((CONFORMANCE, FIRST_REVIEWER), (QUALITY, SECOND_REVIEWER))
    return [
        Stage(BASELINE, gate_stage.baseline),
        *(_first_round(in_turn) if state.round == 1 else _later_round()),
        Stage(f"{QA}admission", qa.admission),
        Stage(f"{QA}affected", qa.affected),
        Stage(f"{QA}acceptance", qa.tier(*gates_in(Phase.GREEN, autopilot=True))),
        Stage(f"{QA}checks", qa.tier(*gates_in(Phase.PROJECT, autopilot=True))),
        Stage(scenarios, qa.tier("scenarios")),
        Stage(CONFORMANCE, qa.review("conformance_review"), FIRST_REVIEWER),
        Stage(QUALITY, qa.review("quality_review"), SECOND_REVIEWER, None if in_turn else (scenarios,)),
        Stage(f"{QA}opinions", qa.opinions, needs=reviews),
        Stage(LAST_TIER, qa.integration),
        Stage(ACCEPT, _accept),
        Stage(DELIVERY, _deliver),
        Stage(publishing.STAGE, publish_check),
    ]


def _first_round(in_turn: bool) -> list[Stage[StageContext]]:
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


def _later_round() -> list[Stage[StageContext]]:
    return [Stage(ACCEPTANCE, red.write_tests, RED), Stage(FREEZE, red.freeze), Stage(AUTO_FIX, blue.auto_fix)]


def _accept(stage: StageContext) -> StageOutcome:
    if stage.state.unheard_feedback:
        return Redo(stage.key_of(AUTO_FIX), _MORE_IS_ASKED)
    view, tree = stage.view, blue.candidate_of(stage).tree
    verdict = Verdict.of(view.gates)
    mark = fingerprint(stage.spec.origin.base, stage.key.round, tree, verdict, sorted(view.review_points))
    if mark in stage.state.approved:
        return Done()
    checked = prompts.render("result_summary", gates=view.gates)
    effect = f"Accept this change as {verdict}, and deliver it."
    if view.open_points:
        effect += f" That accepts the open points: {', '.join(gate.name for gate in view.open_points.values())}."
    if caveat := red.why_not_apart(view):
        effect += f"\n{caveat}"
    patch = shown_patch(stage.context, view, tree).replace("\r\n", "\n").strip()
    parts = ApprovalParts(patch=visible(patch), description=visible(checked), effects=visible(effect))
    return NeedsApproval.of_change(ACCEPT_GATE, parts, mark)


def _deliver(stage: StageContext) -> StageOutcome:
    if stage.state.unheard_feedback and not stage.view.delivery:
        return Redo(stage.key_of(AUTO_FIX), _MORE_IS_ASKED)
    return deliver(stage, blue.candidate_of(stage))
