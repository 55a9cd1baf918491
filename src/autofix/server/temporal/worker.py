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
from autofix.server.job_worker import JobWorker, needs_of
from autofix.server.temporal.checkpoints import Checkpoints, KeptJob
from autofix.server.temporal.connection import connect
from autofix.server.temporal.workflow import ATTEND, QUEUE, JobWorkflow, Rest, queue_for

HEARTBEAT_SECONDS = 2
MOST_FAILURES = 20
log = logging.getLogger("autofix")


async def work(attendant: JobWorker, address: str, at_once: int, has: Sequence[str], ready: Callable[[], None]) -> None:
    """Until a signal ends it. Its jobs are then saved and go to other workers."""
    client, over = await connect(address), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, over.set)
    slots = {QUEUE: at_once} | {queue_for(capability): 1 for capability in has}  # a device serves one job
    with ThreadPoolExecutor(sum(slots.values())) as threads:
        shift = _Shift(attendant, threads)
        async with AsyncExitStack() as running:
            for queue, count in slots.items():
                worker = Worker(
                    client,
                    task_queue=queue,
                    workflows=[JobWorkflow] if queue == QUEUE else [],
                    activities=[shift.attend],
                    max_concurrent_activities=count,
                    max_cached_workflows=0,  # a history is a few events, and no workflow waits for a lost worker
                    max_heartbeat_throttle_interval=timedelta(seconds=HEARTBEAT_SECONDS),
                )
                await running.enter_async_context(worker)
            ready()
            await over.wait()


class _Shift:
    def __init__(self, attendant: JobWorker, threads: ThreadPoolExecutor) -> None:
        self._attendant, self._threads = attendant, threads

    @activity.defn(name=ATTEND)
    async def attend(self, job_id: str) -> Rest:
        called_off, info = threading.Event(), activity.info()
        run = partial(self._run, job_id, info.task_queue, info.attempt, called_off)
        running = asyncio.get_running_loop().run_in_executor(self._threads, run)
        while not running.done():
            activity.heartbeat()
            try:
                await asyncio.wait([running], timeout=HEARTBEAT_SECONDS)
            except asyncio.CancelledError:
                called_off.set()
        if isinstance(outcome := running.result(), Rest):
            return outcome
        raise ApplicationError(outcome)

    def _run(self, job_id: str, queue: str, attempt: int, called_off: threading.Event) -> Rest | str:
        """A failure is named by its kind alone: its message could carry source code into the history."""
        try:
            if attempt > MOST_FAILURES:
                self._attendant.give_up(job_id, f"{MOST_FAILURES} workers failed on it. Their logs say more.")
                return Rest(queue, has_ended=True)
            with stop.when(called_off.is_set):
                return self._run_from_checkpoint(job_id, queue)
        except Stopped:
            return "The worker has let go of the job."
        except Exception as error:
            log.exception("Job %s has failed on this worker", job_id)
            return f"{type(error).__name__}; the worker's log says more."

    def _run_from_checkpoint(self, job_id: str, queue: str) -> Rest:
        home = self._attendant.home
        checkpoints = Checkpoints(self._attendant.ledger, home.jobs / job_id)
        # An earlier attempt may still be stopping in this very home.
        with locks.hold(home.locks / f"{job_id}.lock"), stop.when(lambda: checkpoints.is_replaced):
            try:
                files.remove(home.workspaces / job_id)
                checkpoints.restore()
                if not (job := self._attendant.open(job_id)):
                    return Rest(queue, has_ended=True)
                checkpoints.save()
                is_called_off = any(order.kind == "cancel" for order in self._attendant.ledger.orders(job_id).values())
                if (wanted := queue_for(needs_of(job))) != queue and not is_called_off:
                    self._attendant.poster.post(job)
                    return Rest(wanted, has_ended=False)
                log.info("Job %s: taken", job_id)
                self._attendant.attend(KeptJob(job.folder, checkpoints), checkpoints.save)
                status = JobView.of(job).status()
                log.info("Job %s: %s at %s", job_id, status.state, status.stage)
                return Rest(queue, has_ended=status.state is JobState.ENDED)
            finally:
                for folder in (home.jobs, home.workspaces):
                    files.remove(folder / job_id)
