"""From a bug report to a delivered fix."""

from dataclasses import replace

from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.tasks import AnswerStatus
from autofix.flows import asking, candidates, challenge, gating, publishing, repairs, team
from autofix.flows.bench import Work
from autofix.flows.delivery import deliver
from autofix.flows.publishing.stage import publish_check
from autofix.flows.repairs import GREEN, RED, REPAIR, REPRODUCE
from autofix.flows.spec import Attempt, JobSpec
from autofix.jobs.events import Key
from autofix.jobs.stages import Done, Outcome, Redo, Stage
from autofix.jobs.state import State
from autofix.lab.rig import device_test_kinds
from autofix.proof.case import Case

WORKSPACE, BASELINE, DELIVERY = "workspace_ready", "baseline_verified", "source_delivery"


def plan(spec: JobSpec, state: State) -> list[Stage[Work]]:
    is_first = state.round == 1
    before = _reproduction(spec) if is_first and not spec.no_test else [Stage(BASELINE, gating.baseline)]
    blind = [challenge.stage(before[-1].name)] if is_first and spec.challenge else []
    return [
        Stage(WORKSPACE, _set_up),
        *before,
        *_repairing(spec, state, before[-1].name, blind),
        Stage(GREEN, _targeted_green, needs=(REPAIR,)),
        Stage("full_verification", _full_verification, needs=(GREEN, *(challenge.STEP for _ in blind))),
        Stage("device_verification", _device),
        Stage("latest_base_verification", _latest_base),
        Stage(DELIVERY, _deliver),
        Stage(publishing.STAGE, publish_check),
    ]


def _repairing(spec: JobSpec, state: State, after: str, blind: list[Stage[Work]]) -> list[Stage[Work]]:
    """Candidates compete once. Whatever comes back after that goes to the job's own agent."""
    own = state.steps[Key(1, REPAIR)]
    if state.round == 1 and (slots := team.candidate_slots(spec)) and not (own.output or own.failed_attempts):
        return [*blind, *candidates.stages(slots, after, challenged=bool(blind))]
    return [Stage(REPAIR, _repair), *blind]


def _reproduction(spec: JobSpec) -> list[Stage[Work]]:
    baseline = Stage(BASELINE, gating.baseline, needs=(WORKSPACE,))
    if spec.agent:  # the agent writes its test while the base's suite runs
        return [Stage(REPRODUCE, _reproduce), baseline, Stage(RED, _red, needs=(REPRODUCE, BASELINE))]
    return [baseline, Stage(REPRODUCE, _reproduce), Stage(RED, _red)]


def _set_up(work: Work) -> Outcome:
    work.bench.ready_workspace(work.now)
    return Done()


def _reproduce(work: Work) -> Outcome:
    if not (answer := work.step.answer):
        return asking.ask(work, "reproduce", on_device=device_test_kinds(work.lab))
    return asking.way_out(work, answer) or Done(repairs.attempt(work, "reproduce", answer))


def _red(work: Work) -> Outcome:
    case, author = replace(_case(work, REPRODUCE), unrepaired=True), work.key_of(REPRODUCE)
    outcome = gating.outcome_of(work, gating.judged(work, case, ["policy", "secrets", "red"]), author, "reproduce")
    first_time = sum(attempt.kind == "reproduce" for attempt in work.bench.attempts()) == 1
    if isinstance(outcome, Done) and first_time and case.changes and outcome.gates[-1].status is GateStatus.PASSED:
        # Once, and for free: some findings go away with the fix, and the rest can still be mended now.
        [lint] = gating.judged(work, replace(case, tree=case.tests_only), ["checks"])
        if lint.status is GateStatus.FAILED:
            return Redo(author, gating.feedback_on([lint]), [*outcome.gates, lint])
    return outcome


def _repair(work: Work) -> Outcome:
    if not (answer := work.step.answer):
        return repairs.ask(work)
    if answer.status is not AnswerStatus.DONE and challenge.is_being_answered(work):
        return Done(repairs.attempt(work, "repair", answer))  # it need not agree with the challenger
    if answer.status in (AnswerStatus.TEST_IS_WRONG, AnswerStatus.UNTESTABLE) and repairs.frozen_tree(work):
        feedback = f"During the repair, the test was found to be wrong. Correct it.\n\n{answer.summary}"
        return Redo(work.key_of(REPRODUCE), feedback, attempts=gating.attempts(work, "reproduce"))
    return asking.way_out(work, answer) or Done(repairs.attempt(work, "repair", answer))


def _targeted_green(work: Work) -> Outcome:
    return _back_to_its_author(work, repairs.targeted_gates(work, _case(work, REPAIR)))


def _full_verification(work: Work) -> Outcome:
    gates = gating.judged(work, _case(work, REPAIR), repairs.FULL_GATES)
    outcome = _back_to_its_author(work, gates)
    symptoms = challenge.symptoms(work, gates, work.key_of(REPAIR))
    return symptoms if symptoms and isinstance(outcome, Done) else outcome


def _device(work: Work) -> Outcome:
    return gating.outcome_of(work, gating.judged(work, _case(work, REPAIR), ["device"]), work.key_of(REPAIR))


def _latest_base(work: Work) -> Outcome:
    case = replace(_case(work, REPAIR), tip=work.bench.source.tip(work.bench.store, work.spec.origin))
    return gating.outcome_of(work, gating.judged(work, case, ["latest_base"]), work.key_of(REPAIR))


def _deliver(work: Work) -> Outcome:
    if work.state.unheard_feedback and not work.now.delivery:
        return Redo(work.key_of(REPAIR), "It passed the gates, and the user has asked for more since.")
    attempt = work.output(REPAIR, Attempt)
    assert attempt
    return deliver(work, attempt)


def _case(work: Work, stage: str) -> Case:
    attempt = work.output(stage, Attempt)
    assert attempt
    return repairs.case_of(work, attempt)


def _back_to_its_author(work: Work, gates: list[GateResult]) -> Outcome:
    """A fault that lies wholly in frozen files can only be mended by the task that wrote them."""
    frozen = repairs.frozen_paths(work)

    def is_in_tests(gate: GateResult) -> bool:
        places = {finding.file for finding in gate.evidence.findings}
        return gate.name == "red" or (gate.name in ("checks", "strength") and bool(places) and places <= frozen)

    if frozen and all(is_in_tests(gate) for gate in gates if gate.status is GateStatus.FAILED):
        return gating.outcome_of(work, gates, work.key_of(REPRODUCE), "reproduce")
    return gating.outcome_of(work, gates, work.key_of(REPAIR))
