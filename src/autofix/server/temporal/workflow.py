"""A job as Temporal sees it. Its history holds the job's id, the kinds of its orders and queue names, and no more."""

from dataclasses import dataclass
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

WORKFLOW, ATTEND, ORDER, QUEUE = "autofix-job", "attend", "order", "autofix"
_RETRIES = RetryPolicy(maximum_interval=timedelta(minutes=5))


def queue_for(capability: str | None) -> str:
    return f"{QUEUE}-{capability}" if capability else QUEUE


@dataclass(frozen=True)
class Ticket:
    job_id: str
    silence_seconds: float
    """After so long without a heartbeat, a worker counts as lost."""


@dataclass(frozen=True)
class Rest:
    queue: str
    """Where the job belongs. If it was sent elsewhere, nothing has been done yet."""
    has_ended: bool


@workflow.defn(name=WORKFLOW, sandboxed=False)
class JobWorkflow:
    def __init__(self) -> None:
        self._has_orders, self._is_cancelled = True, False

    @workflow.signal(name=ORDER)
    def order(self, kind: str) -> None:
        """An approval, feedback or news from the forge. What it says is in the ledger."""
        self._has_orders = True
        self._is_cancelled |= kind == "cancel"

    @workflow.run
    async def run(self, ticket: Ticket) -> None:
        """It ends with the job. A later order, such as a review's, starts it again under the same id."""
        rest = Rest(QUEUE, has_ended=False)
        while self._has_orders or not rest.has_ended:
            await workflow.wait_condition(lambda: self._has_orders)
            self._has_orders, queue = False, QUEUE if self._is_cancelled else rest.queue
            rest = await self._attend(ticket, queue)
            self._has_orders |= rest.queue != queue

    async def _attend(self, ticket: Ticket, queue: str) -> Rest:
        attending: workflow.ActivityHandle[Rest] = workflow.start_activity(
            ATTEND,
            ticket.job_id,
            result_type=Rest,
            task_queue=queue,
            start_to_close_timeout=timedelta(days=7),  # the job keeps its own time limit
            heartbeat_timeout=timedelta(seconds=ticket.silence_seconds),
            retry_policy=_RETRIES,
        )
        await workflow.wait_condition(lambda: attending.done() or (self._is_cancelled and queue != QUEUE))
        if attending.done():
            return attending.result()
        attending.cancel()  # any worker can cancel a job, also one that waits for a device that nobody has
        return Rest(QUEUE, has_ended=False)
