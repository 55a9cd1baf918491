"""Prove a change that already exists."""

from autofix.contracts.actions import Verification
from autofix.contracts.gates import Verdict
from autofix.flows.bench import Bench, Work
from autofix.flows.gating import judged
from autofix.flows.spec import JobSpec
from autofix.flows.standing import PROOF, REPORT
from autofix.jobs.stages import Done, Outcome, Stage
from autofix.jobs.state import State
from autofix.proof.case import Case
from autofix.proof.judging import GATES


def plan(spec: JobSpec, state: State) -> list[Stage[Work]]:
    return [Stage("full_verification", _verify)]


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
    spec, store = work.spec, work.bench.store
    assert spec.existing
    case = Case(
        work.lab,
        store.tree_of(spec.existing.head),
        issue=spec.report.text if spec.report else None,
        commits=spec.existing.commits,
        tip=work.bench.source.tip(store, spec.origin),
        named_tests=spec.named_tests,
    )
    return Done(gates=judged(work, case, list(GATES)))
