"""Run the QA stages, cheapest first. A failure goes back to blue while auto-fix has rounds, and then to the user."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from autofix import autopilot
from autofix.autopilot import blue, documents, red, rounds
from autofix.autopilot.design import draft_of
from autofix.autopilot.documents import Opinion
from autofix.contracts.errors import Exit
from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.runs import Finding
from autofix.contracts.tasks import AnswerStatus
from autofix.flows import gate_stage
from autofix.jobs.stages import Block, Done, Redo, StageOutcome
from autofix.proof.case import Case
from autofix.proof.gate_table import GATES, Phase, gates_in
from autofix.proof.results import NOT_MENDED, left_for_review, not_reached
from autofix.runtime import prompts
from autofix.runtime.context import StageContext
from autofix.runtime.report_files import shown_patch

# Their runs are remembered, so trying one early costs the full pass nothing.
_TRIED_FIRST = (*gates_in(Phase.PROJECT, autopilot=True), "scenarios")


def tier(*gate_names: str) -> Callable[[StageContext], StageOutcome]:
    return lambda stage: _outcome(stage, gate_stage.run_job_gates(stage, _case(stage), gate_names))


def affected(stage: StageContext) -> StageOutcome:
    """After a repair, first run the gates that failed before it."""
    earlier = [gate for key, step in stage.state.steps.items() if key.round == stage.key.round for gate in step.gates]
    failed = [name for name in _TRIED_FIRST if any((g.name, g.status) == (name, GateStatus.FAILED) for g in earlier)]
    return tier(*failed)(stage) if failed and _may_auto_fix(stage) else Done()


def review(kind: str) -> Callable[[StageContext], StageOutcome]:
    def run(stage: StageContext) -> StageOutcome:
        tree, remarks = blue.candidate_of(stage).tree, red.approval_remarks(stage.view)
        patch = shown_patch(stage.context, stage.view, tree)
        return documents.opinion(stage, kind, tree, design=draft_of(stage).design, patch=patch, amendments=remarks)

    return run


def opinions(stage: StageContext) -> StageOutcome:
    """Act on the reviews. They can send the work back or ask for a person, but never reject or prove it."""
    given = {
        "conformance": stage.output(autopilot.CONFORMANCE, Opinion, autopilot.FIRST_REVIEWER),
        "quality": stage.output(autopilot.QUALITY, Opinion, autopilot.SECOND_REVIEWER),
    }
    blockers = tuple(Finding(code=topic, message=text) for topic in given for text in given[topic].review.blockers)
    notes = tuple(Finding(code=topic, message=text) for topic in given for text in given[topic].review.remarks)
    [gate] = gate_stage.run_job_gates(stage, replace(_case(stage), blockers=blockers, remarks=notes), ["opinions"])
    fresh = [text for opinion in given.values() if not opinion.is_final for text in opinion.review.blockers]
    if fresh and _may_auto_fix(stage):
        return Redo(stage.key_of(autopilot.AUTO_FIX), prompts.render("objections", blockers=fresh), [gate])
    return Done(gates=[gate])


def integration(stage: StageContext) -> StageOutcome:
    """Run the full gates with blue's own tests too, so that the proof says what `replay` will find."""
    case = replace(_case(stage), frozen=None, tip=stage.context.source.tip(stage.context.store, stage.spec.origin))
    gate_names = [*gates_in(Phase.FULL, autopilot=True), "device", "latest_base"]
    if any((gate.name, gate.reason_code) == ("green", NOT_MENDED) for gate in stage.view.gates):
        return Done(gates=[not_reached(name, case.tree, "the acceptance tests still fail") for name in gate_names])
    again = [] if case.tests_only == red.frozen_of(stage).tests else gates_in(Phase.RED, Phase.GREEN, autopilot=True)
    return _outcome(stage, gate_stage.run_job_gates(stage, case, [*again, *gate_names]))


def _case(stage: StageContext) -> Case:
    attempt, frozen, design = blue.candidate_of(stage), red.frozen_of(stage), draft_of(stage).design
    asked = [stage.spec.report.text] if stage.spec.report else []
    return Case(
        stage.lab,
        attempt.tree,
        issue="\n\n".join([*asked, prompts.render("design_text", design=design), *stage.state.user_feedback]),
        messages=(attempt.summary,),
        untestable=frozen.untestable,
        must_have_test=True,
        frozen=frozen.tests,
        is_feature=True,
        scenarios=design.scenarios,
    )


def _may_auto_fix(stage: StageContext) -> bool:
    answer = stage.state.steps[stage.key_of(autopilot.AUTO_FIX)].answer
    return rounds.may_auto_fix(stage.view) and not (answer and answer.status is AnswerStatus.GAVE_UP)


def _outcome(stage: StageContext, gates: Sequence[GateResult]) -> StageOutcome:
    outcome = gate_stage.outcome_of(stage, gates, stage.key_of(autopilot.AUTO_FIX))
    if not isinstance(outcome, Redo):
        return outcome
    failed = [gate for gate in gates if gate.status is GateStatus.FAILED]
    if stage.state.unheard_feedback or _may_auto_fix(stage):
        if _only_frozen_tests_fail_lint(stage, failed):
            return Redo(stage.key_of(autopilot.ACCEPTANCE, autopilot.RED), outcome.feedback, gates)
        return Redo(outcome.target, outcome.feedback, gates)
    if unwaivable := next((gate for gate in failed if not GATES[gate.name].waivable), None):
        remedy = f"Say how to mend it: `autofix revise --job {stage.context.job.id} --feedback '...'`"
        message = f"Auto-fix is over, and a change that fails {unwaivable.name} cannot be accepted. {remedy}"
        return Block("rounds_spent", message, Exit.REJECTED, gates)
    return gate_stage.halted(gates) or Done(gates=[left_for_review(gate) if gate in failed else gate for gate in gates])


def _only_frozen_tests_fail_lint(stage: StageContext, failed: Sequence[GateResult]) -> bool:
    """Say whether only lint findings in the frozen tests are left. Blue tries first: a type error may be its own."""
    places = {finding.file for gate in failed for finding in gate.evidence.findings}
    in_tests = [gate.name for gate in failed] == ["checks"] and places <= set(red.frozen_of(stage).paths)
    return in_tests and stage.state.steps[stage.key_of(autopilot.AUTO_FIX)].answer is not None
