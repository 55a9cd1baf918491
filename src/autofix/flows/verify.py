"""Prove a change that already exists."""

from autofix.contracts.actions import Verification
from autofix.contracts.gates import Verdict
from autofix.contracts.sources import CommitRange
from autofix.flows import challenge
from autofix.flows.gate_stage import baseline, run_job_gates
from autofix.flows.setup import with_setup_task
from autofix.jobs.spec import JobSpec, VerifySpec
from autofix.jobs.stages import Done, Stage, StageOutcome
from autofix.jobs.state import State
from autofix.proof.case import Case
from autofix.proof.gate_table import VERIFY_GATES
from autofix.report.job_view import PROOF, REPORT
from autofix.runtime.context import JobContext, StageContext


def plan(spec: JobSpec, state: State) -> list[Stage[StageContext]]:
    blind = [Stage("baseline_verified", baseline), challenge.stage("baseline_verified")] if spec.challenge else []
    return with_setup_task(spec, state, [*blind, Stage("full_verification", _verify)])


def verification(context: JobContext) -> Verification:
    view = context.read_view()
    assert isinstance(view.spec, VerifySpec)
    return Verification(
        job_id=context.job.id,
        verdict=Verdict.of(view.gates),
        tree=context.store.tree_of(view.spec.existing.head),
        gates=tuple(view.gates),
        report_path=str(context.job.folder / REPORT),
        proof_path=str(context.job.folder / PROOF),
    )


def _verify(stage: StageContext) -> StageOutcome:
    assert isinstance(stage.spec, VerifySpec)
    return check_change(stage, stage.spec.existing)


def check_change(stage: StageContext, change: CommitRange, *, is_feature: bool = False) -> StageOutcome:
    spec, store = stage.spec, stage.context.store
    case = Case(
        stage.lab,
        store.tree_of(change.head),
        issue=spec.report.text if spec.report else None,
        commits=change.commits,
        tip=stage.context.source.tip(store, spec.origin),
        named_tests=spec.named_tests,
        blind_tests=challenge.blind_tests(stage),
        is_feature=is_feature,
    )
    return Done(gates=run_job_gates(stage, case, VERIFY_GATES))
