"""What a repair is asked, and the case that the gates then judge."""

from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.runs import TestResult
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.flows import asking, challenge, gating
from autofix.flows.bench import Work
from autofix.flows.spec import Attempt
from autofix.jobs.events import Key
from autofix.jobs.stages import Ask
from autofix.proof.case import Case

REPRODUCE, RED = "reproduce_agent_required", "regression_red_verified"
REPAIR, GREEN = "repair_agent_required", "targeted_green_verified"
FULL_GATES = ("suite", "checks", "integrity", "strength", "challenge")


def ask(work: Work) -> Ask:
    tests, follow_up = _red_tests(work, work.key_of(RED)), work.key.round > 1
    return asking.ask(work, "repair", tests=tests, frozen=sorted(frozen_paths(work)), follow_up=follow_up)


def attempt(work: Work, kind: str, answer: Answer) -> Attempt:
    summary = answer.summary.strip()
    untestable = (summary or "the agent gave no reason") if answer.status is AnswerStatus.UNTESTABLE else None
    tree, last = asking.freeze(work), work.step.output and Attempt.model_validate(work.step.output)
    if isinstance(last, Attempt) and last.tree == tree and last.summary:
        # Nothing changed, so these are words about the feedback and make no commit message.
        return last.model_copy(update={"remark": summary and f"The agent changed nothing, and says: {summary}"})
    return Attempt(kind=kind, tree=tree, summary=summary, named_tests=answer.tests, untestable=untestable)


def case_of(work: Work, latest: Attempt) -> Case:
    spec, reproduction = work.spec, work.state.steps[Key(1, REPRODUCE)].output
    first = Attempt.model_validate(reproduction) if reproduction else latest
    proven_before = _red_tests(work, Key(work.key.round - 1, GREEN))
    return Case(
        work.lab.covering(latest.tree),
        latest.tree,
        issue=spec.report.text if spec.report else None,
        messages=(latest.summary or spec.title,),
        named_tests=(*spec.named_tests, *first.named_tests),
        untestable="--no-test was given" if spec.no_test else first.untestable,
        must_have_test=True,
        proven_before=tuple(dict.fromkeys(test.ref for test in proven_before)),
        frozen=frozen_tree(work) if latest.kind == "repair" else None,
        blind_tests=challenge.blind_tests(work),
    )


def targeted_gates(work: Work, case: Case) -> list[GateResult]:
    """The quick gates, cheapest first. Frozen tests that were changed are put back in the workspace."""
    gates = gating.judged(work, case, ["policy"])
    # A refused change is scanned too, or the report could not show it.
    runs = [] if gates[0].status is GateStatus.FAILED else ["red", "green"]
    gates += gating.judged(work, case, ["secrets", *runs])
    if case.frozen and case.thawed:
        entries = work.lab.tree(case.frozen).entries
        tests = [path for path in case.thawed if case.lab.project.role(path).is_test_side]
        work.bench.workspace(work.now, work.key.slot).write({path: entries.get(path) for path in tests})
    return gates


def frozen_tree(work: Work) -> str | None:
    gate = _red_gate(work, work.key_of(RED))
    return gate.tree if gate else None


def frozen_paths(work: Work) -> set[str]:
    tree = frozen_tree(work)
    return {change.path for change in work.lab.store.changes(work.lab.base.id, tree)} if tree else set()


def _red_gate(work: Work, key: Key) -> GateResult | None:
    return next((gate for gate in work.state.steps[key].gates if gate.name == "red" and gate.evidence.tests), None)


def _red_tests(work: Work, key: Key) -> tuple[TestResult, ...]:
    gate = _red_gate(work, key)
    return gate.evidence.tests if gate else ()
