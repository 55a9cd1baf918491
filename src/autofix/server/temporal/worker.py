"""Take jobs from Temporal's queues, and run them from their checkpoints."""

import asyncio
import logging
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from datetime import timedelta
from functools import partial

from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

from autofix.contracts.actions import JobState
from autofix.contracts.errors import Stopped
from autofix.host import files, locks, stop
from autofix.report.job_view import JobView
from autofix.server.job_worker import JobWorker, required_capability
from autofix.server.temporal.checkpoints import CheckpointedJob, Checkpoints
from autofix.server.temporal.connection import connect
from autofix.server.temporal.workflow import QUEUE, RUN_ACTIVITY, ActivityResult, JobWorkflow, queue_for

HEARTBEAT_SECONDS = 2
MAX_FAILURES = 20
log = logging.getLogger("autofix")


async def run_worker(
    job_worker: JobWorker, address: str, at_once: int, capabilities: Sequence[str], ready: Callable[[], None]
) -> None:
    """Run jobs until a signal arrives. The running jobs are then saved and go to other workers."""
    client, stopping = await connect(address), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    slots = {QUEUE: at_once} | {queue_for(capability): 1 for capability in capabilities}  # a device serves one job
    with ThreadPoolExecutor(sum(slots.values())) as threads:
        job_activity = _JobActivity(job_worker, threads)
        async with AsyncExitStack() as running:
            for queue, count in slots.items():
                worker = Worker(
                    client,
                    task_queue=queue,
                    workflows=[JobWorkflow] if queue == QUEUE else [],
                    activities=[job_activity.run_job],
                    max_concurrent_activities=count,
                    max_cached_workflows=0,  # a history is a few events, and no workflow waits for a lost worker
                    max_heartbeat_throttle_interval=timedelta(seconds=HEARTBEAT_SECONDS),
                )
                await running.enter_async_context(worker)
            ready()
            await stopping.wait()


class _JobActivity:
    def __init__(self, job_worker: JobWorker, threads: ThreadPoolExecutor) -> None:
        self._job_worker, self._threads = job_worker, threads

    @activity.defn(name=RUN_ACTIVITY)
    async def run_job(self, job_id: str) -> ActivityResult:
        cancelled, info = threading.Event(), activity.info()
        run = partial(self._run, job_id, info.task_queue, info.attempt, cancelled)
        running = asyncio.get_running_loop().run_in_executor(self._threads, run)
        while not running.done():
            activity.heartbeat()
            try:
                await asyncio.wait([running], timeout=HEARTBEAT_SECONDS)
            except asyncio.CancelledError:
                cancelled.set()
        if isinstance(outcome := running.result(), ActivityResult):
            return outcome
        raise ApplicationError(outcome)

    def _run(self, job_id: str, queue: str, attempt: int, cancelled: threading.Event) -> ActivityResult | str:
        """Run the job. Return a failure as its type alone: its message could put source code in the history."""
        try:
            if attempt > MAX_FAILURES:
                reason = f"{MAX_FAILURES} attempts to run the job failed. See the workers' logs."
                self._job_worker.mark_failed(job_id, reason)
                return ActivityResult(queue, has_ended=True)
            with stop.when(cancelled.is_set):
                return self._run_from_checkpoint(job_id, queue)
        except Stopped:
            return "The worker stopped, or another worker took the job over."
        except Exception as error:
            log.exception("Job %s has failed on this worker", job_id)
            return f"{type(error).__name__}; the worker's log says more."

    def _run_from_checkpoint(self, job_id: str, queue: str) -> ActivityResult:
        home = self._job_worker.home
        checkpoints = Checkpoints(self._job_worker.store, home.jobs / job_id)
        # An earlier attempt may still be stopping in this very home.
        with locks.hold(home.locks / f"{job_id}.lock"), stop.when(lambda: checkpoints.is_replaced):
            try:
                files.remove(home.workspaces / job_id)
                checkpoints.restore()
                if not (job := self._job_worker.open_job(job_id)):
                    return ActivityResult(queue, has_ended=True)
                checkpoints.save()
                commands = self._job_worker.store.commands(job_id).values()
                is_cancelled = any(command.kind == "cancel" for command in commands)
                if (wanted := queue_for(required_capability(job))) != queue and not is_cancelled:
                    self._job_worker.publisher.publish(job)
                    return ActivityResult(wanted, has_ended=False)
                log.info("Job %s: taken", job_id)
                self._job_worker.run_job(CheckpointedJob(job.folder, checkpoints), checkpoints.save)
                status = JobView.of(job).status()
                log.info("Job %s: %s at %s", job_id, status.state, status.stage)
                return ActivityResult(queue, has_ended=status.state is JobState.ENDED)
            finally:
                for folder in (home.jobs, home.workspaces):
                    files.remove(folder / job_id)
