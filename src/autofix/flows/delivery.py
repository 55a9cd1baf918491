"""Hand a checked tree to the source."""

from autofix.contracts.errors import AutofixError, EnvironmentFault
from autofix.contracts.gates import Verdict
from autofix.contracts.sources import DeliveryStatus
from autofix.jobs.spec import Attempt
from autofix.jobs.stages import Done, NeedsApproval, StageOutcome
from autofix.proof.results import missing_gates
from autofix.report.job_view import DELIVERY_NOTE, REVIEW_GATE, JobView, fingerprint
from autofix.runtime.context import StageContext
from autofix.runtime.recovery import withdraw_delivery
from autofix.runtime.report_files import write_reports
from autofix.sources.base import DeliveryRequest


def deliver(stage: StageContext, attempt: Attempt) -> StageOutcome:
    context, origin = stage.context, stage.spec.origin
    _require_checked(stage, attempt.tree)
    if context.source.writes_in_place and (waiting := review_needed(stage.view)):
        return waiting
    note, delivery = DELIVERY_NOTE.format(stage.key.round), stage.view.delivery
    if delivery is None or delivery.tree != attempt.tree or delivery.status is DeliveryStatus.ROLLED_BACK:
        withdraw_delivery(context)
        earlier = context.read_view().delivered
        summary = attempt.summary or ("Revise the fix after feedback" if earlier else "")
        proposal = DeliveryRequest(context.job.id, context.job.folder, attempt.tree, stage.spec.title, summary, earlier)
        delivery = context.source.prepare(context.store, origin, proposal)
        context.job.note(note, delivery)
    if delivery.status is not DeliveryStatus.DELIVERED:
        try:
            context.job.note(note, context.source.deliver(context.store, origin, delivery))
        except AutofixError:
            withdraw_delivery(context)
            raise
    write_reports(context)
    return Done()


def review_needed(view: JobView) -> NeedsApproval | None:
    if not (points := view.open_points):
        return None
    summary = "\n".join(f"{gate.name}: {gate.message}" for gate in points.values())
    return NeedsApproval(REVIEW_GATE, summary, fingerprint(*points))


def _require_checked(stage: StageContext, tree: str) -> None:
    """The last guard: whatever way the job came here, these gates have seen this very tree."""
    verdict, unseen = Verdict.of(stage.view.gates), missing_gates(stage.view.gates, tree)
    if unseen or verdict in (Verdict.REJECTED, Verdict.INCONCLUSIVE):
        message = f"The tree {tree[:10]} has not passed {', '.join(unseen) or 'its gates'}. Start a new job."
        raise EnvironmentFault("not_verified", message)
