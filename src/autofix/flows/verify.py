"""Prove a change that already exists."""

from dataclasses import replace
from functools import partial

from autofix.contracts.actions import Verification
from autofix.contracts.gates import Verdict
from autofix.contracts.sources import CommitRange
from autofix.flows import challenge, gate_stage, missing_test
from autofix.flows.repairs import GREEN, REPRODUCE
from autofix.flows.setup import with_setup_task
from autofix.jobs.spec import CHALLENGE, JobSpec, VerifySpec
from autofix.jobs.stages import Done, Stage, StageOutcome
from autofix.jobs.state import State
from autofix.proof.case import Case
from autofix.proof.gate_table import VERIFY_GATES, Phase, gates_in
from autofix.proof.results import not_reached
from autofix.report.job_view import FINDINGS, PROOF, REPORT, WRITTEN_TEST
from autofix.runtime.context import JobContext, StageContext


def plan(spec: JobSpec, state: State) -> list[Stage[StageContext]]:
    assert isinstance(spec, VerifySpec)
    writing = [Stage(REPRODUCE, partial(_write_test, change=spec.existing))] if spec.write_test else []
    return with_setup_task(spec, state, [*writing, *checking_stages(spec, spec.existing)])


def checking_stages(spec: JobSpec, change: CommitRange) -> list[Stage[StageContext]]:
    """Return the stages that judge a change. A challenger starts once the quick gates have passed."""
    full = Stage("full_verification", partial(check_change, change=change))
    if not spec.challenge:
        return [full]
    case_of, check = partial(_case, change=change), partial(_check_challenge, change=change)
    return [Stage(GREEN, partial(_check_green, change=change)), *challenge.around(full, GREEN, case_of, check)]


def verification(context: JobContext) -> Verification:
    view = context.read_view()
    assert isinstance(view.spec, VerifySpec)
    findings, test = context.job.folder / FINDINGS, context.job.folder / WRITTEN_TEST
    return Verification(
        job_id=context.job.id,
        verdict=Verdict.of(view.gates),
        tree=context.last_tree(view),
        gates=tuple(view.gates),
        not_checked=tuple(view.not_checked),
        report_path=str(context.job.folder / REPORT),
        proof_path=str(context.job.folder / PROOF),
        findings_patch_path=str(findings) if findings.exists() else None,
        test_patch_path=str(test) if test.exists() else None,
    )


def check_change(stage: StageContext, change: CommitRange, *, is_feature: bool = False) -> StageOutcome:
    names = [name for name in VERIFY_GATES if name != CHALLENGE or not stage.spec.challenge]
    gates = gate_stage.run_job_gates(stage, _case(stage, change, is_feature=is_feature, with_tip=True), names)
    return challenge.called_off(stage, gates) or Done(gates=gates)


def _write_test(stage: StageContext, change: CommitRange) -> StageOutcome:
    return missing_test.write_test(stage, replace(_case(stage, change), tree=stage.context.store.tree_of(change.head)))


def _check_green(stage: StageContext, change: CommitRange) -> StageOutcome:
    names = gates_in(Phase.ADMISSION, Phase.RED, Phase.GREEN)
    return Done(gates=gate_stage.run_job_gates(stage, _case(stage, change), names))


def _check_challenge(stage: StageContext, change: CommitRange) -> StageOutcome:
    case = _case(stage, change)
    if stopped := challenge.settled_by(stage.view.gates):
        return Done(gates=[not_reached(CHALLENGE, case.tree, f"the {stopped.name} gate did not pass")])
    return Done(gates=[challenge.judged(stage, case)])


def _case(stage: StageContext, change: CommitRange, *, is_feature: bool = False, with_tip: bool = False) -> Case:
    spec, store = stage.spec, stage.context.store
    return Case(
        stage.lab,
        stage.context.last_tree(stage.view),
        issue=spec.report.text if spec.report else None,
        commits=change.commits,
        tip=stage.context.source.tip(store, spec.origin) if with_tip else None,
        named_tests=spec.named_tests,
        is_feature=is_feature,
    )
