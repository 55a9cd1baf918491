"""Hand a checked tree to the source."""

from autofix.contracts.errors import AutofixError, EnvironmentFault
from autofix.contracts.gates import GateStatus, Verdict
from autofix.contracts.sources import DeliveryStatus
from autofix.flows.bench import Work
from autofix.flows.recovery import withdraw_delivery
from autofix.flows.reports import write_reports
from autofix.flows.spec import Attempt
from autofix.flows.standing import REVIEW_GATE, Standing, delivery_note, fingerprint
from autofix.jobs.stages import Done, NeedsApproval, Outcome
from autofix.sources.base import Proposal

NEVER_SKIPPED = ("policy", "secrets", "red", "green", "suite")


def deliver(work: Work, attempt: Attempt) -> Outcome:
    bench, origin = work.bench, work.spec.origin
    _require_checked(work, attempt.tree)
    if bench.source.writes_in_place and (waiting := review_needed(work.now)):
        return waiting
    note, delivery = delivery_note(work.key.round), work.now.delivery
    if delivery is None or delivery.tree != attempt.tree or delivery.status is DeliveryStatus.ROLLED_BACK:
        withdraw_delivery(bench)
        earlier = bench.now.delivered
        summary = attempt.summary or ("Revise the fix after feedback" if earlier else "")
        proposal = Proposal(bench.job.id, bench.job.folder, attempt.tree, work.spec.title, summary, earlier)
        delivery = bench.source.prepare(bench.store, origin, proposal)
        bench.job.note(note, delivery)
    if delivery.status is not DeliveryStatus.DELIVERED:
        try:
            bench.job.note(note, bench.source.deliver(bench.store, origin, delivery))
        except AutofixError:
            withdraw_delivery(bench)
            raise
    write_reports(bench)
    return Done()


def review_needed(now: Standing) -> NeedsApproval | None:
    if not (points := now.open_points):
        return None
    summary = "\n".join(f"{gate.name}: {gate.message}" for gate in points.values())
    return NeedsApproval(REVIEW_GATE, summary, fingerprint(*points))


def _require_checked(work: Work, tree: str) -> None:
    """The last guard: whatever way the job came here, these gates have seen this very tree."""
    gates = {gate.name: gate for gate in work.now.gates}
    verdict = Verdict.of(gates.values())
    unseen = [
        name
        for name in NEVER_SKIPPED
        if name not in gates
        or (name != "red" and gates[name].tree != tree)
        or (gates[name].status is GateStatus.SKIPPED and verdict is Verdict.PROVEN)
    ]
    if unseen or verdict in (Verdict.REJECTED, Verdict.INCONCLUSIVE):
        message = f"The tree {tree[:10]} has not passed {', '.join(unseen) or 'its gates'}. Start a new job."
        raise EnvironmentFault("not_verified", message)
