"""Prove a change that already exists."""

from autofix.contracts.actions import Verification
from autofix.contracts.gates import Verdict
from autofix.flows import challenge
from autofix.flows.bench import Bench, Work
from autofix.flows.gating import baseline, judged
from autofix.flows.spec import Existing, JobSpec
from autofix.flows.standing import PROOF, REPORT
from autofix.jobs.stages import Done, Outcome, Stage
from autofix.jobs.state import State
from autofix.proof.case import Case
from autofix.proof.judging import GATES


def plan(spec: JobSpec, state: State) -> list[Stage[Work]]:
    if not spec.challenge:
        return [Stage("full_verification", _verify)]
    blind = [Stage("baseline_verified", baseline), challenge.stage("baseline_verified")]
    return [*blind, Stage("full_verification", _verify)]


def verification(bench: Bench) -> Verification:
    now = bench.now
    assert now.spec.existing
    return Verification(
        job_id=bench.job.id,
        verdict=Verdict.of(now.gates),
        tree=bench.store.tree_of(now.spec.existing.head),
        gates=tuple(now.gates),
        report_path=str(bench.job.folder / REPORT),
        proof_path=str(bench.job.folder / PROOF),
    )


def _verify(work: Work) -> Outcome:
    assert work.spec.existing
    return check_change(work, work.spec.existing)


def check_change(work: Work, change: Existing, *, is_feature: bool = False) -> Outcome:
    spec, store = work.spec, work.bench.store
    case = Case(
        work.lab,
        store.tree_of(change.head),
        issue=spec.report.text if spec.report else None,
        commits=change.commits,
        tip=work.bench.source.tip(store, spec.origin),
        named_tests=spec.named_tests,
        blind_tests=challenge.blind_tests(work),
        is_feature=is_feature,
    )
    return Done(gates=judged(work, case, [name for name in GATES if name != "scenarios"]))
