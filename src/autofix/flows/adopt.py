"""Take over a pull request that exists. The first round checks it as it is; later ones are those of a fix."""

from autofix.contracts.actions import PublicationStatus
from autofix.contracts.publishing import Publication
from autofix.contracts.sources import Delivery
from autofix.flows import fix
from autofix.flows.verify import checking_stages
from autofix.jobs.spec import AdoptSpec, JobSpec
from autofix.jobs.stages import Done, Stage, StageOutcome
from autofix.jobs.state import State
from autofix.report.job_view import DELIVERY_NOTE, PUBLICATION_NOTE, PULL
from autofix.runtime.context import StageContext


def plan(spec: JobSpec, state: State) -> list[Stage[StageContext]]:
    if state.round > 1:
        return fix.plan(spec, state)
    assert isinstance(spec, AdoptSpec)
    return [*checking_stages(spec, spec.adopted.change), Stage(fix.DELIVERY, _take_over)]


def _take_over(stage: StageContext) -> StageOutcome:
    assert isinstance(stage.spec, AdoptSpec)
    context, adopted = stage.context, stage.spec.adopted
    head = adopted.change.head
    tree = context.store.tree_of(head)
    delivery = Delivery(tree=tree, commit=head, parent=stage.spec.origin.base, branch=adopted.branch)
    delivery = context.source.deliver(context.store, stage.spec.origin, delivery)
    context.job.note(PULL, adopted.pull)
    published = Publication(status=PublicationStatus.PUBLISHED, decision="already_published")
    context.job.note(PUBLICATION_NOTE.format(1), published)
    context.job.note(DELIVERY_NOTE.format(1), delivery)
    return Done()
