"""Run gates for a stage, and turn a bad result into feedback or a blocked job."""

from collections.abc import Sequence
from dataclasses import replace

from autofix.contracts.errors import Exit
from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.runs import KNOWN_RUNNER, PROPOSED, RUN_BY
from autofix.flows import agent_task
from autofix.jobs.events import MAIN, Key
from autofix.jobs.spec import Toolchain
from autofix.jobs.stages import Block, Done, Redo, StageOutcome
from autofix.proof.case import Case
from autofix.proof.judging import run_gates
from autofix.report.job_view import PROPOSAL_FACT, TOOLCHAIN
from autofix.runtime import prompts, team
from autofix.runtime.context import StageContext

SETUP_FACT = "set up with"
"""Under this name, the proof's facts about the project hold a set-up other than the usual one."""


def run_job_gates(stage: StageContext, case: Case, names: Sequence[str]) -> list[GateResult]:
    gates = run_gates(replace(case, gives_feedback=not stage.view.flow.only_checks), names, stage.context.progress)
    if any(gate.name == "baseline" and gate.status is GateStatus.PASSED for gate in gates):
        lab = stage.lab
        project = {"framework": lab.project.name, "root": lab.project.root, **lab.project.describe()}
        project |= {RUN_BY: project.get(RUN_BY, KNOWN_RUNNER), **lab.hooks.describe()}
        if proposal := stage.view.proposal:
            project |= {RUN_BY: PROPOSED, PROPOSAL_FACT: proposal.init_command}
            gates = [_with_proposal(gate) if gate.name == "baseline" else gate for gate in gates]
        if lab.variant.cell or lab.variant.as_of:
            project[SETUP_FACT] = str(lab.variant)
        stage.context.job.note(TOOLCHAIN, Toolchain(project=project, versions=lab.pool.environment().versions))
    return gates


def _with_proposal(gate: GateResult) -> GateResult:
    not_checked = (
        *gate.evidence.not_checked,
        "Whether the commands that an agent proposed run all the project's tests.",
    )
    evidence = gate.evidence.model_copy(update={"not_checked": not_checked})
    return gate.model_copy(update={"message": f"{gate.message}, with {PROPOSED}", "evidence": evidence})


def baseline(stage: StageContext) -> StageOutcome:
    gates = run_job_gates(stage, Case(stage.lab, stage.lab.base.id), ["baseline"])
    return halted(gates) or Done(gates=gates)


def outcome_of(stage: StageContext, gates: Sequence[GateResult], author: Key, kind: str = "repair") -> StageOutcome:
    """Return the stage's outcome. A failed gate goes back to `author`, the step whose agent wrote the change."""
    # The base was set up, so it is the change's own manifests that cannot be.
    failed = [gate for gate in gates if gate.status is GateStatus.FAILED or gate.reason_code == "setup_failed"]
    if failed:
        feedback = f"{feedback_on(failed, gates)}\n\n{agent_task.left_out_notice(stage, author.slot)}".rstrip()
        return Redo(author, feedback, gates, attempts(stage, kind, author.slot))
    return halted(gates) or Done(gates=gates)


def attempts(stage: StageContext, kind: str, slot: str = MAIN) -> int:
    """Return how many attempts a task has. A cheap first try adds one."""
    first_try = bool(stage.spec.agent and stage.spec.agent.first_try)
    return team.limits_for(stage.view, team.agent_for(stage.view, kind, slot)).attempts + first_try


def feedback_on(gates: Sequence[GateResult], among: Sequence[GateResult] = ()) -> str:
    """Describe the failed gates for an agent, with the mutants that survived in any gate of `among`."""
    survivors = [note for gate in among for note in gate.evidence.notes if note.code == "mutant_survived"]
    return prompts.render("feedback", gates=gates, survivors=survivors)


def halted(gates: Sequence[GateResult]) -> Block | None:
    stopped = next((gate for gate in gates if gate.status is GateStatus.ERROR), None)
    return Block(stopped.reason_code or "gate_error", stopped.message, Exit.ENVIRONMENT, gates) if stopped else None
