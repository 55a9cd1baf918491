"""Ask an agent for a repair, and build the case that the gates judge."""

from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.runs import TestResult
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.flows import agent_task, gate_stage
from autofix.jobs.events import Key
from autofix.jobs.spec import Attempt
from autofix.jobs.stages import Ask
from autofix.proof.case import Case
from autofix.proof.frozen_tests import restored_files
from autofix.proof.gate_table import Phase, gates_in
from autofix.runtime.context import StageContext

REPRODUCE, RED = "reproduce_agent_required", "regression_red_verified"
REPAIR, GREEN = "repair_agent_required", "targeted_green_verified"
FULL_GATES = gates_in(Phase.PROJECT, Phase.FULL)


def ask(stage: StageContext) -> Ask:
    tests, follow_up = _red_tests(stage, stage.key_of(RED)), stage.key.round > 1
    return agent_task.ask(stage, "repair", tests=tests, follow_up=follow_up)


def attempt(stage: StageContext, kind: str, answer: Answer) -> Attempt:
    summary = answer.summary.strip()
    untestable = (summary or "the agent gave no reason") if answer.status is AnswerStatus.UNTESTABLE else None
    tree, last = agent_task.snapshot(stage), stage.step.output and Attempt.model_validate(stage.step.output)
    if isinstance(last, Attempt) and last.tree == tree and last.summary:
        # Nothing changed, so these are words about the feedback and make no commit message.
        remark = summary and f"The agent changed nothing, and says: {summary}"
        return last.model_copy(update={"remark": remark, "untestable": untestable, "named_tests": answer.tests})
    return Attempt(kind=kind, tree=tree, summary=summary, named_tests=answer.tests, untestable=untestable)


def case_of(stage: StageContext, latest: Attempt) -> Case:
    spec, reproduction = stage.spec, stage.state.steps[Key(1, REPRODUCE)].output
    first = Attempt.model_validate(reproduction) if reproduction else latest
    proven_before = _red_tests(stage, Key(stage.key.round - 1, GREEN))
    return Case(
        stage.lab.covering(latest.tree),
        latest.tree,
        issue=spec.report.text if spec.report else None,
        messages=(latest.summary or spec.title,),
        named_tests=(*spec.named_tests, *first.named_tests),
        untestable="--no-test was given" if spec.no_test else first.untestable,
        must_have_test=True,
        proven_before=tuple(dict.fromkeys(test.ref for test in proven_before)),
        frozen=frozen_tree(stage) if latest.kind == "repair" else None,
        frozen_tests=tuple(dict.fromkeys(test.ref for test in _red_tests(stage, stage.key_of(RED)))),
    )


def targeted_gates(stage: StageContext, case: Case) -> list[GateResult]:
    """Run the quick gates, cheapest first, and restore in the workspace any frozen test that was edited."""
    gates = gate_stage.run_job_gates(stage, case, ["policy"])
    # A refused change is scanned too, or the report could not show it.
    phases = [Phase.ADMISSION] if gates[0].status is GateStatus.FAILED else [Phase.ADMISSION, Phase.RED, Phase.GREEN]
    gates += gate_stage.run_job_gates(stage, case, [name for name in gates_in(*phases) if name != "policy"])
    if tests := {path: it for path, it in restored_files(case).items() if case.lab.project.role(path).is_test_side}:
        stage.context.workspace(stage.view, stage.key.slot).write(tests)
    return gates


def frozen_tree(stage: StageContext) -> str | None:
    gate = _red_gate(stage, stage.key_of(RED))
    return gate.tree if gate else None


def frozen_paths(stage: StageContext) -> set[str]:
    tree = frozen_tree(stage)
    return {change.path for change in stage.lab.store.changes(stage.lab.base.id, tree)} if tree else set()


def _red_gate(stage: StageContext, key: Key) -> GateResult | None:
    return next((gate for gate in stage.state.steps[key].gates if gate.name == "red" and gate.evidence.tests), None)


def _red_tests(stage: StageContext, key: Key) -> tuple[TestResult, ...]:
    gate = _red_gate(stage, key)
    return gate.evidence.tests if gate else ()
