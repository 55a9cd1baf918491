"""Restore the user's folders after a job was cut short."""

from autofix.contracts.errors import AutofixError
from autofix.contracts.sources import DeliveryStatus
from autofix.report.job_view import DELIVERY_NOTE
from autofix.runtime import local_workspaces
from autofix.runtime.context import JobContext


def remove_local_workspaces(context: JobContext) -> None:
    """Take the workspaces out of the user's folder. What an agent has not handed in moves to autofix's home."""
    view = context.read_view()
    if view.spec.workspaces:
        with context.arranging_workspaces():
            keep_in = context.home.workspaces / context.job.id if view.state.has_unsaved_work else None
            local_workspaces.remove(context.workspaces, keep_in)


def withdraw_delivery(context: JobContext) -> None:
    """Finish or undo an interrupted delivery, so that a plain folder is all old or all new. Raise if it cannot be."""
    view = context.read_view()
    if not (delivery := view.delivery) or delivery.status is DeliveryStatus.DELIVERED or not delivery.backup:
        return
    from autofix.sources.folder import PlainFolder  # no other source needs it loaded

    def record(status: DeliveryStatus) -> None:
        if status is not delivery.status:
            context.job.note(DELIVERY_NOTE.format(view.state.round), delivery.model_copy(update={"status": status}))

    assert isinstance(context.source, PlainFolder)
    try:
        record(context.source.withdraw(context.store, delivery))
    except AutofixError as error:
        if error.reason_code == DeliveryStatus.RECOVERY_REQUIRED:
            record(DeliveryStatus.RECOVERY_REQUIRED)
        raise
