"""A second agent sees the fix, and tries to break it with tests. It works while the suite runs."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from autofix.contracts.gates import Evidence, GateResult, GateStatus
from autofix.contracts.progress import Progress
from autofix.contracts.tasks import AnswerStatus
from autofix.flows import agent_task, gate_stage
from autofix.jobs import events as ev
from autofix.jobs.events import MAIN
from autofix.jobs.spec import CHALLENGE, Attempt
from autofix.jobs.stages import Ask, Done, Redo, Stage, StageOutcome
from autofix.lab.formatting import formatted
from autofix.proof.case import Case, Challenge
from autofix.proof.judging import run_gates
from autofix.runtime.context import StageContext
from autofix.runtime.workspace_script import write_source_patch

STAGE, CHECK = "challenge_agent_required", "challenge_verified"
_BINARY_CONTENT = re.compile(r"^GIT binary patch\n(?:(?!diff --git ).*\n)*", re.MULTILINE)
CaseOf = Callable[[StageContext], Case]


def around(
    suite: Stage[StageContext], after: str, case_of: CaseOf, check: Callable[[StageContext], StageOutcome]
) -> list[Stage[StageContext]]:
    """Return the stage `suite` with the challenger's task beside it, and then `check`, which waits for both."""
    return [
        Stage(STAGE, partial(_write_tests, case_of), CHALLENGE, needs=(after,)),
        replace(suite, needs=(after,)),
        Stage(CHECK, check, needs=(suite.name, (STAGE, CHALLENGE))),
    ]


def judged(stage: StageContext, case: Case) -> GateResult:
    """Run the tests of all this round's challenges, and return the gate's result."""
    [gate] = gate_stage.run_job_gates(stage, replace(case, challenges=_challenges(stage, case)), [CHALLENGE])
    return gate


def settled_by(gates: list[GateResult]) -> GateResult | None:
    """Return the first gate after which no challenge can change the verdict."""
    return next((gate for gate in gates if gate.status in (GateStatus.FAILED, GateStatus.ERROR)), None)


def called_off(stage: StageContext, gates: list[GateResult]) -> Redo | None:
    """Withdraw an open task if these gates have settled the verdict, so that nothing more is spent on it."""
    key = stage.key_of(STAGE, CHALLENGE)
    return Redo(key, "", gates) if stage.state.steps[key].task and settled_by(gates) else None


def _write_tests(case_of: CaseOf, stage: StageContext) -> StageOutcome:
    case, gates = case_of(stage), stage.view.gates
    last = Attempt.model_validate(stage.step.output) if stage.step.output else None
    is_green = any((gate.name, gate.status) == ("green", GateStatus.PASSED) for gate in gates)
    if last and last.challenged == case.tree:
        return Done(last)
    if not (answer := stage.step.answer):
        # A fixer's tree that failed earlier is judged again, and may pass. A given one has its verdict.
        is_lost = stage.view.is_given and settled_by(gates)
        return _ask(stage, case) if is_green and not is_lost else Done()
    tree = _handed_in(stage, case) if answer.status is AnswerStatus.DONE else case.tree
    return Done(Attempt(kind=CHALLENGE, tree=tree, summary="", challenged=case.tree))


def _ask(stage: StageContext, case: Case) -> Ask:
    context, store, base = stage.context, case.lab.store, case.lab.base.id
    workspace = context.ready_workspace(stage.view, CHALLENGE)
    workspace.reset(case.tree, case.tree)
    fix = store.patch(case.tests_only, case.tree, binary=True)
    write_source_patch(workspace, fix)
    leads = _leads(case)
    return agent_task.ask(
        stage,
        CHALLENGE,
        fix=_BINARY_CONTENT.sub("Binary files differ\n", fix.decode(errors="replace")),
        own_tests=store.patch(base, case.tests_only).decode(errors="replace"),
        survivors=[note for note in leads.notes if note.code == "mutant_survived"],
        unreached=[file for file in leads.coverage if file.missed],
    )


def _handed_in(stage: StageContext, case: Case) -> str:
    """Return the challenger's workspace, with its new files formatted as the project formats them."""
    tree = stage.context.workspace(stage.view, CHALLENGE).freeze(case.tree)
    return case.lab.store.overlay(tree, formatted(stage.lab, tree, since=case.tree))


def _leads(case: Case) -> Evidence:
    """Return what `strength` finds. The job remembers its runs, so they are not made twice."""
    return run_gates(case, ["strength"], Progress())[0].evidence


def _challenges(stage: StageContext, case: Case) -> tuple[Challenge, ...]:
    """Return this round's challenges, oldest first, each with the fixer's dispute if it raised one."""
    found: dict[str, Challenge] = {}
    task_ids, was_launched = set(), False
    for event in stage.state.events:
        match event:
            case ev.TaskIssued() if event.kind == CHALLENGE:
                task_ids.add(event.task_id)
            case ev.TaskAnswered() if event.task_id in task_ids:
                was_launched = event.was_launched
            case ev.StepDone(output=Attempt() as attempt) if event.key.round == stage.key.round:
                if attempt.kind == CHALLENGE:
                    fix = attempt.challenged or case.tree
                    found.setdefault(fix, Challenge(fix, attempt.tree, was_launched))
                elif attempt.dispute and event.key.slot == MAIN:
                    found = {fix: replace(it, dispute=it.dispute or attempt.dispute) for fix, it in found.items()}
    return tuple(found.values())
