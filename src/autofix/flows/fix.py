"""The `fix` flow takes a bug report to a delivered fix."""

from dataclasses import replace
from functools import partial

from autofix.contracts.errors import Exit
from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.runs import Outcome
from autofix.contracts.tasks import AnswerStatus
from autofix.flows import agent_task, candidates, challenge, findings, gate_stage, publishing, repairs
from autofix.flows.delivery import deliver
from autofix.flows.publishing.stage import publish_check
from autofix.flows.repairs import GREEN, RED, REPAIR, REPRODUCE
from autofix.flows.setup import with_setup_task
from autofix.host.text import some
from autofix.jobs.events import Key
from autofix.jobs.spec import CHALLENGE, Attempt, JobSpec
from autofix.jobs.stages import Block, Done, Redo, Stage, StageOutcome
from autofix.jobs.state import State
from autofix.lab.device_runner import device_test_kinds
from autofix.proof.base_suite import base_run
from autofix.proof.case import Case
from autofix.proof.gate_table import Phase, gates_in
from autofix.proof.reproduction import is_named
from autofix.runtime import team
from autofix.runtime.context import StageContext

WORKSPACE, BASELINE, DELIVERY = "workspace_ready", "baseline_verified", "source_delivery"


def plan(spec: JobSpec, state: State) -> list[Stage[StageContext]]:
    is_first = state.round == 1
    before = _reproduction(spec) if is_first and not spec.no_test else [Stage(BASELINE, gate_stage.baseline)]
    full, case_of = Stage("full_verification", _full_verification), partial(_case, author=REPAIR)
    stages = [
        Stage(WORKSPACE, _set_up),
        *before,
        *_repairing(spec, state, before[-1].name),
        Stage(GREEN, _targeted_green, needs=(REPAIR,)),
        *(challenge.around(full, GREEN, case_of, _check_challenge) if spec.challenge else [full]),
        Stage("device_verification", _device),
        Stage("latest_base_verification", _latest_base),
        Stage(DELIVERY, _deliver),
        Stage(publishing.STAGE, publish_check),
    ]
    return with_setup_task(spec, state, stages)


def _repairing(spec: JobSpec, state: State, after: str) -> list[Stage[StageContext]]:
    """Return the repair stages. Candidates compete once; whatever is sent back later goes to the job's own agent."""
    own = state.steps[Key(1, REPAIR)]
    if state.round == 1 and (slots := team.candidate_slots(spec)) and not (own.output or own.failed_attempts):
        return candidates.stages(slots, after)
    return [Stage(REPAIR, _repair)]


def _reproduction(spec: JobSpec) -> list[Stage[StageContext]]:
    baseline = Stage(BASELINE, gate_stage.baseline, needs=(WORKSPACE,))
    if spec.agent:  # the agent writes its test while the base's suite runs
        return [Stage(REPRODUCE, _reproduce), baseline, Stage(RED, _red, needs=(REPRODUCE, BASELINE))]
    return [baseline, Stage(REPRODUCE, _reproduce), Stage(RED, _red)]


def _set_up(stage: StageContext) -> StageOutcome:
    stage.context.ready_workspace(stage.view)
    return Done()


def _reproduce(stage: StageContext) -> StageOutcome:
    if not (answer := stage.step.answer):
        if stage.spec.from_failing_tests and not stage.step.feedback:
            return _failing_tests(stage)
        return agent_task.ask(stage, "reproduce", on_device=device_test_kinds(stage.lab))
    return agent_task.outcome_if_declined(stage, answer) or Done(repairs.attempt(stage, "reproduce", answer))


def _failing_tests(stage: StageContext) -> StageOutcome:
    """Take the tests that fail on the base as the regression tests, so that none need be written."""
    failures, named = base_run(stage.lab).having(Outcome.FAILED), stage.spec.named_tests
    passing = [name for name in named if not any(is_named(test, name) for test in failures)]
    if passing or not failures:
        problem = f"{some(passing)} does not fail" if passing else "No test fails"
        others = f" These do: {some((test.id for test in failures), 10)}." if failures else ""
        remedy = "Commit a new test first, or describe the bug."
        message = f"{problem} at commit {stage.spec.origin.base[:10]}.{others} {remedy}"
        return Block("no_failing_test", message, Exit.REJECTED)
    ids = () if named else tuple(test.id for test in failures)
    return Done(Attempt(kind="reproduce", tree=stage.lab.base.id, summary="", named_tests=ids))


def _red(stage: StageContext) -> StageOutcome:
    case, author = replace(_case(stage, REPRODUCE), unrepaired=True), stage.key_of(REPRODUCE)
    gates = gate_stage.run_job_gates(stage, case, gates_in(Phase.ADMISSION, Phase.RED))
    outcome = gate_stage.outcome_of(stage, gates, author, "reproduce")
    first_time = sum(attempt.kind == "reproduce" for attempt in stage.context.attempts()) == 1
    is_red = isinstance(outcome, Done) and any((g.name, g.status) == ("red", GateStatus.PASSED) for g in outcome.gates)
    if isinstance(outcome, Done) and is_red and first_time and case.changes:
        # Once, and for free: some findings go away with the fix, and the rest can still be mended now.
        [lint] = gate_stage.run_job_gates(stage, replace(case, tree=case.tests_only), ["checks"])
        if lint.status is GateStatus.FAILED:
            return Redo(author, gate_stage.feedback_on([lint]), [*outcome.gates, lint])
    return outcome


def _repair(stage: StageContext) -> StageOutcome:
    if not (answer := stage.step.answer):
        if findings.are_open(stage):
            findings.put_into_workspace(stage)
        return repairs.ask(stage)
    if findings.are_open(stage):
        return Done(findings.attempt(stage, answer))  # it need not agree with the challenger
    if answer.status in (AnswerStatus.TEST_IS_WRONG, AnswerStatus.UNTESTABLE) and repairs.frozen_tree(stage):
        feedback = f"During the repair, the test was found to be wrong. Correct it.\n\n{answer.summary}"
        return Redo(stage.key_of(REPRODUCE), feedback, attempts=gate_stage.attempts(stage, "reproduce"))
    return agent_task.outcome_if_declined(stage, answer) or Done(findings.attempt(stage, answer))


def _targeted_green(stage: StageContext) -> StageOutcome:
    return _back_to_its_author(stage, repairs.targeted_gates(stage, _case(stage, REPAIR)))


def _full_verification(stage: StageContext) -> StageOutcome:
    names = repairs.FULL_GATES if stage.spec.challenge else [*repairs.FULL_GATES, CHALLENGE]
    return _back_to_its_author(stage, gate_stage.run_job_gates(stage, _case(stage, REPAIR), names))


def _check_challenge(stage: StageContext) -> StageOutcome:
    gate = challenge.judged(stage, _case(stage, REPAIR))
    return findings.sent_back(stage, gate) or gate_stage.halted([gate]) or Done(gates=[gate])


def _device(stage: StageContext) -> StageOutcome:
    gates = gate_stage.run_job_gates(stage, _case(stage, REPAIR), ["device"])
    return gate_stage.outcome_of(stage, gates, stage.key_of(REPAIR))


def _latest_base(stage: StageContext) -> StageOutcome:
    case = replace(_case(stage, REPAIR), tip=stage.context.source.tip(stage.context.store, stage.spec.origin))
    return gate_stage.outcome_of(stage, gate_stage.run_job_gates(stage, case, ["latest_base"]), stage.key_of(REPAIR))


def _deliver(stage: StageContext) -> StageOutcome:
    if stage.state.unheard_feedback and not stage.view.delivery:
        return Redo(stage.key_of(REPAIR), "It passed the gates, and the user has asked for more since.")
    return deliver(stage, stage.output(REPAIR, Attempt))


def _case(stage: StageContext, author: str) -> Case:
    return repairs.case_of(stage, stage.output(author, Attempt))


def _back_to_its_author(stage: StageContext, gates: list[GateResult]) -> StageOutcome:
    """Send a failure to the repair, or to the test's author if it lies wholly in the frozen tests."""
    frozen = repairs.frozen_paths(stage)

    def is_in_tests(gate: GateResult) -> bool:
        places = {finding.file for finding in gate.evidence.findings}
        return gate.name == "red" or (gate.name in ("checks", "strength") and bool(places) and places <= frozen)

    if frozen and all(is_in_tests(gate) for gate in gates if gate.status is GateStatus.FAILED):
        return gate_stage.outcome_of(stage, gates, stage.key_of(REPRODUCE), "reproduce")
    return gate_stage.outcome_of(stage, gates, stage.key_of(REPAIR))
