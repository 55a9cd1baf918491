"""From a bug report to a delivered fix."""

from dataclasses import replace

from autofix.contracts.errors import InputError
from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.runs import TestResult
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.flows import asking, gating, publishing
from autofix.flows.bench import Work
from autofix.flows.delivery import deliver
from autofix.flows.publishing.stage import publish_check
from autofix.flows.spec import Attempt, JobSpec
from autofix.host.redact import redact
from autofix.jobs.events import Key
from autofix.jobs.stages import Done, Outcome, Redo, Stage
from autofix.jobs.state import State
from autofix.lab.detect import require_covered
from autofix.lab.rig import device_test_kinds
from autofix.proof.case import Case

WORKSPACE, BASELINE = "workspace_ready", "baseline_verified"
REPRODUCE, RED = "reproduce_agent_required", "regression_red_verified"
REPAIR, GREEN = "repair_agent_required", "targeted_green_verified"
DELIVERY = "source_delivery"


def plan(spec: JobSpec, state: State) -> list[Stage[Work]]:
    return [
        Stage(WORKSPACE, _set_up),
        *(_reproduction(spec) if state.round == 1 and not spec.no_test else [Stage(BASELINE, gating.baseline)]),
        Stage(REPAIR, _repair),
        Stage(GREEN, _targeted_green),
        Stage("full_verification", _full_verification),
        Stage("device_verification", _device),
        Stage("latest_base_verification", _latest_base),
        Stage(DELIVERY, _deliver),
        Stage(publishing.STAGE, publish_check),
    ]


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
    return asking.way_out(work, answer) or Done(_attempt(work, "reproduce", answer))


def _red(work: Work) -> Outcome:
    case, author = replace(_case(work, REPRODUCE), unrepaired=True), work.key_of(REPRODUCE)
    outcome = gating.outcome_of(work, gating.judged(work, case, ["policy", "secrets", "red"]), author)
    first_time = sum(attempt.kind == "reproduce" for attempt in work.bench.attempts()) == 1
    if isinstance(outcome, Done) and first_time and case.changes and outcome.gates[-1].status is GateStatus.PASSED:
        # Once, and for free: some findings go away with the fix, and the rest can still be mended now.
        [lint] = gating.judged(work, replace(case, tree=case.tests_only), ["checks"])
        if lint.status is GateStatus.FAILED:
            return Redo(author, gating.feedback_on([lint]), [*outcome.gates, lint])
    return outcome


def _repair(work: Work) -> Outcome:
    if not (answer := work.step.answer):
        frozen = _frozen(work)
        paths = [change.path for change in work.lab.store.changes(work.lab.base.id, frozen)] if frozen else []
        follow_up = work.key.round > 1
        return asking.ask(work, "repair", tests=_red_tests(work, work.key_of(RED)), frozen=paths, follow_up=follow_up)
    if answer.status in (AnswerStatus.TEST_IS_WRONG, AnswerStatus.UNTESTABLE) and _frozen(work):
        feedback = f"During the repair, the test was found to be wrong. Correct it.\n\n{redact(answer.summary)}"
        return Redo(work.key_of(REPRODUCE), feedback, attempts=work.spec.settings.limits.attempts)
    return asking.way_out(work, answer) or Done(_attempt(work, "repair", answer))


def _targeted_green(work: Work) -> Outcome:
    case = _case(work, REPAIR)
    try:
        require_covered(work.lab.project, work.lab.base, work.spec.settings, [change.path for change in case.changes])
    except InputError as refusal:
        return Redo(work.key_of(REPAIR), refusal.message, attempts=work.spec.settings.limits.attempts)
    gates = gating.judged(work, case, ["policy"])
    if gates[0].status is not GateStatus.FAILED:
        gates += gating.judged(work, case, ["secrets", "red", "green"])
    if case.frozen and case.thawed:
        entries = work.lab.tree(case.frozen).entries
        tests = [path for path in case.thawed if work.lab.project.role(path).is_test_side]
        work.bench.workspace(work.now).write({path: entries.get(path) for path in tests})
    return gating.outcome_of(work, gates, _author_of(work, case, gates))


def _full_verification(work: Work) -> Outcome:
    case = _case(work, REPAIR)
    gates = gating.judged(work, case, ["suite", "checks"])
    return gating.outcome_of(work, gates, _author_of(work, case, gates))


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


def _attempt(work: Work, kind: str, answer: Answer) -> Attempt:
    summary = redact(answer.summary.strip())
    untestable = (summary or "the agent gave no reason") if answer.status is AnswerStatus.UNTESTABLE else None
    return Attempt(
        kind=kind, tree=asking.freeze(work), summary=summary, named_tests=answer.tests, untestable=untestable
    )


def _case(work: Work, stage: str) -> Case:
    spec, attempt = work.spec, work.output(stage, Attempt)
    assert attempt
    reproduction = work.state.steps[Key(1, REPRODUCE)].output
    first = Attempt.model_validate(reproduction) if reproduction else attempt
    proven_before = _red_tests(work, Key(work.key.round - 1, GREEN))
    return Case(
        work.lab,
        attempt.tree,
        issue=spec.report.text if spec.report else None,
        messages=(attempt.summary or spec.title,),
        named_tests=(*spec.named_tests, *first.named_tests),
        untestable="--no-test was given" if spec.no_test else first.untestable,
        must_have_test=True,
        proven_before=tuple(dict.fromkeys(test.ref for test in proven_before)),
        frozen=_frozen(work) if stage == REPAIR else None,
    )


def _red_gate(work: Work, key: Key) -> GateResult | None:
    return next((gate for gate in work.state.steps[key].gates if gate.name == "red" and gate.evidence.tests), None)


def _red_tests(work: Work, key: Key) -> tuple[TestResult, ...]:
    gate = _red_gate(work, key)
    return gate.evidence.tests if gate else ()


def _frozen(work: Work) -> str | None:
    gate = _red_gate(work, work.key_of(RED))
    return gate.tree if gate else None


def _author_of(work: Work, case: Case, gates: list[GateResult]) -> Key:
    """A fault that lies wholly in frozen files can only be mended by the task that wrote them."""
    frozen = {change.path for change in work.lab.store.changes(work.lab.base.id, case.frozen)} if case.frozen else set()

    def is_in_tests(gate: GateResult) -> bool:
        places = {finding.file for finding in gate.evidence.findings}
        return gate.name == "red" or (gate.name in ("checks", "strength") and bool(places) and places <= frozen)

    failed = [gate for gate in gates if gate.status is GateStatus.FAILED]
    return work.key_of(REPRODUCE if frozen and all(map(is_in_tests, failed)) else REPAIR)
