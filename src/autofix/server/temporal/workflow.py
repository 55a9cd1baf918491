"""A job's Temporal workflow. Its history holds only the job's id, the kinds of its commands, and queue names."""

from dataclasses import dataclass
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

WORKFLOW, RUN_ACTIVITY, COMMAND_SIGNAL, QUEUE = "autofix-job", "attend", "order", "autofix"
_RETRIES = RetryPolicy(maximum_interval=timedelta(minutes=5))


def queue_for(capability: str | None) -> str:
    return f"{QUEUE}-{capability}" if capability else QUEUE


@dataclass(frozen=True)
class WorkflowInput:
    job_id: str
    silence_seconds: float
    """A worker counts as lost after this long without a heartbeat."""


@dataclass(frozen=True)
class ActivityResult:
    queue: str
    """The job belongs on this queue. If the activity ran on another one, it has done nothing yet."""
    has_ended: bool


@workflow.defn(name=WORKFLOW, sandboxed=False)
class JobWorkflow:
    def __init__(self) -> None:
        self._has_commands, self._is_cancelled = True, False

    @workflow.signal(name=COMMAND_SIGNAL)
    def on_command(self, kind: str) -> None:
        """Note that a command is waiting. Its content is in the shared store."""
        self._has_commands = True
        self._is_cancelled |= kind == "cancel"

    @workflow.run
    async def run(self, job: WorkflowInput) -> None:
        """Run until the job ends. A later command, such as a review's, starts the workflow again under the same id."""
        result = ActivityResult(QUEUE, has_ended=False)
        while self._has_commands or not result.has_ended:
            await workflow.wait_condition(lambda: self._has_commands)
            self._has_commands, queue = False, QUEUE if self._is_cancelled else result.queue
            result = await self._run_activity(job, queue)
            self._has_commands |= result.queue != queue

    async def _run_activity(self, job: WorkflowInput, queue: str) -> ActivityResult:
        activity: workflow.ActivityHandle[ActivityResult] = workflow.start_activity(
            RUN_ACTIVITY,
            job.job_id,
            result_type=ActivityResult,
            task_queue=queue,
            start_to_close_timeout=timedelta(days=7),  # the job keeps its own time limit
            heartbeat_timeout=timedelta(seconds=job.silence_seconds),
            retry_policy=_RETRIES,
        )
        await workflow.wait_condition(lambda: activity.done() or (self._is_cancelled and queue != QUEUE))
        if activity.done():
            return activity.result()
        activity.cancel()  # any worker can cancel a job, also one that waits for a device that nobody has
        return ActivityResult(QUEUE, has_ended=False)
