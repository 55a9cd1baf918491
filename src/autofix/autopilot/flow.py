"""Plan the stages of an autopilot job, and run the last two: acceptance by the user, and delivery."""

from autofix import autopilot
from autofix.autopilot import blue, design, qa, red, rounds
from autofix.contracts.actions import ApprovalParts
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


def plan(spec: JobSpec, state: State) -> list[Stage[StageContext]]:
    # There is one terminal, so agents that need it take turns. No `needs` means: after the stage before.
    in_turn = bool(spec.agent and spec.agent.needs_the_terminal)
    first, second, scenarios = autopilot.FIRST_REVIEWER, autopilot.SECOND_REVIEWER, f"{autopilot.QA}scenarios"
    reviews = ((autopilot.CONFORMANCE, first), (autopilot.QUALITY, second))
    return [
        Stage(BASELINE, gate_stage.baseline),
        *(_first_round(in_turn) if state.round == 1 else _later_round()),
        Stage(f"{autopilot.QA}admission", qa.tier(*gates_in(Phase.ADMISSION, autopilot=True))),
        Stage(f"{autopilot.QA}affected", qa.affected),
        Stage(f"{autopilot.QA}acceptance", qa.tier(*gates_in(Phase.GREEN, autopilot=True))),
        Stage(f"{autopilot.QA}checks", qa.tier(*gates_in(Phase.PROJECT, autopilot=True))),
        Stage(scenarios, qa.tier("scenarios")),
        Stage(autopilot.CONFORMANCE, qa.review("conformance_review"), first),
        Stage(autopilot.QUALITY, qa.review("quality_review"), second, None if in_turn else (scenarios,)),
        Stage(f"{autopilot.QA}opinions", qa.opinions, needs=reviews),
        Stage(autopilot.LAST_TIER, qa.integration),
        Stage(autopilot.ACCEPT, _accept),
        Stage(DELIVERY, _deliver),
        Stage(publishing.STAGE, publish_check),
    ]


def _first_round(in_turn: bool) -> list[Stage[StageContext]]:
    # In turn, red waits for blue: were it the other way round, a disputed test would have blue start again.
    approved = (autopilot.DESIGN_APPROVAL,)
    acceptance = Stage(autopilot.ACCEPTANCE, red.write_tests, autopilot.RED, None if in_turn else approved)
    implement = Stage(autopilot.IMPLEMENT, blue.implement, needs=approved)
    return [
        Stage(autopilot.DESIGN, design.write),
        Stage(autopilot.DESIGN_REVIEW, design.review, autopilot.FIRST_REVIEWER),
        Stage(autopilot.DESIGN_APPROVAL, design.approval),
        *([implement, acceptance] if in_turn else [acceptance, implement]),
        Stage(autopilot.FREEZE, red.freeze, needs=((autopilot.ACCEPTANCE, autopilot.RED),)),
        Stage(autopilot.AUTO_FIX, blue.auto_fix, needs=(autopilot.IMPLEMENT, autopilot.FREEZE)),
    ]


def _later_round() -> list[Stage[StageContext]]:
    return [
        Stage(autopilot.ACCEPTANCE, red.write_tests, autopilot.RED),
        Stage(autopilot.FREEZE, red.freeze),
        Stage(autopilot.AUTO_FIX, blue.auto_fix),
    ]


def _accept(stage: StageContext) -> StageOutcome:
    if stage.state.unheard_feedback:
        return Redo(stage.key_of(autopilot.AUTO_FIX), rounds.CHANGE_REQUESTED)
    view, tree = stage.view, blue.candidate_of(stage).tree
    verdict = Verdict.of(view.gates)
    mark = fingerprint(stage.spec.origin.base, stage.key.round, tree, verdict, sorted(view.review_points))
    if mark in stage.state.approved:
        return Done()
    checked = prompts.render("result_summary", gates=view.gates)
    effect = f"Accept this change as {verdict}, and deliver it."
    if view.open_points:
        effect += f" That accepts the open points: {', '.join(gate.name for gate in view.open_points.values())}."
    if caveat := red.independence_caveat(view):
        effect += f"\n{caveat}"
    patch = shown_patch(stage.context, view, tree).replace("\r\n", "\n").strip()
    parts = ApprovalParts(patch=visible(patch), description=visible(checked), effects=visible(effect))
    return NeedsApproval.of_change(autopilot.ACCEPT_GATE, parts, mark)


def _deliver(stage: StageContext) -> StageOutcome:
    if stage.state.unheard_feedback and not stage.view.delivery:
        return Redo(stage.key_of(autopilot.AUTO_FIX), rounds.CHANGE_REQUESTED)
    return deliver(stage, blue.candidate_of(stage))
