"""Take over a pull request that exists. The first round checks it as it is; later ones are those of a fix."""

from autofix.contracts.actions import PublicationStatus
from autofix.contracts.publishing import Publication
from autofix.contracts.sources import Delivery
from autofix.flows import fix
from autofix.flows.bench import Work
from autofix.flows.spec import JobSpec
from autofix.flows.standing import PULL, delivery_note, publication_note
from autofix.flows.verify import check_change
from autofix.jobs.stages import Done, Outcome, Stage
from autofix.jobs.state import State


def plan(spec: JobSpec, state: State) -> list[Stage[Work]]:
    if state.round > 1:
        return fix.plan(spec, state)
    return [Stage("full_verification", _check), Stage(fix.DELIVERY, _take_over)]


def _check(work: Work) -> Outcome:
    assert work.spec.adopted
    return check_change(work, work.spec.adopted.change)


def _take_over(work: Work) -> Outcome:
    bench, adopted = work.bench, work.spec.adopted
    assert adopted
    head = adopted.change.head
    delivery = Delivery(
        tree=bench.store.tree_of(head), commit=head, parent=work.spec.origin.base, branch=adopted.branch
    )
    delivery = bench.source.deliver(bench.store, work.spec.origin, delivery)
    bench.job.note(PULL, adopted.pull)
    bench.job.note(publication_note(1), Publication(status=PublicationStatus.PUBLISHED, decision="already_published"))
    bench.job.note(delivery_note(1), delivery)
    return Done()
