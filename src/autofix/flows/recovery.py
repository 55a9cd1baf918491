"""Put the user's folders in order after a job was cut short."""

from autofix.contracts.errors import AutofixError
from autofix.contracts.sources import DeliveryStatus
from autofix.flows import lodging
from autofix.flows.bench import Bench
from autofix.flows.standing import delivery_note


def vacate(bench: Bench) -> None:
    """Take the workspaces out of the user's folder. What an agent has not handed in moves to autofix's home."""
    now = bench.now
    if now.spec.workspaces:
        with bench.arranging_workspaces():
            keep_in = bench.home.workspaces / bench.job.id if now.state.has_unsaved_work else None
            lodging.move_out(bench.workspaces, keep_in)


def withdraw_delivery(bench: Bench) -> None:
    """Afterwards a plain folder is all old or all new; else this raises."""
    now = bench.now
    if not (delivery := now.delivery) or delivery.status is DeliveryStatus.DELIVERED or not delivery.backup:
        return
    from autofix.sources.folder import PlainFolder  # no other source needs it loaded

    def record(status: DeliveryStatus) -> None:
        if status is not delivery.status:
            bench.job.note(delivery_note(now.state.round), delivery.model_copy(update={"status": status}))

    assert isinstance(bench.source, PlainFolder)
    try:
        record(bench.source.withdraw(bench.store, delivery))
    except AutofixError as error:
        if error.reason_code == DeliveryStatus.RECOVERY_REQUIRED:
            record(DeliveryStatus.RECOVERY_REQUIRED)
        raise
