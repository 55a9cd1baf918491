"""Run the server's jobs in its own process."""

import logging
import threading
from contextlib import suppress
from itertools import islice

from autofix.contracts.errors import AutofixError, Stopped
from autofix.contracts.publishing import PUBLISH_GATE
from autofix.host import stop
from autofix.jobs.catalog import all_jobs
from autofix.server.job_status import JobDetail
from autofix.server.job_worker import TICK_SECONDS, JobWorker
from autofix.server.shared_store import DETAILS

JOBS_WATCHED = 100
SHORT_WORK_AT_ONCE = 2
log = logging.getLogger("autofix")


class LocalWorkers:
    def __init__(self, job_worker: JobWorker, at_once: int) -> None:
        self._job_worker = job_worker
        self._pool = stop.ThreadPool(at_once)
        self._short_work = stop.ThreadPool(SHORT_WORK_AT_ONCE)
        """A cancellation and a push run no agent and no test, so they wait for no slot."""
        self._woken: dict[str, stop.ThreadPool] = {}
        """This maps each job that must run, or run once more, to where it should."""
        self._running: set[str] = set()
        self._lock = threading.Lock()
        self._watcher = threading.Thread(target=self._publish_local_jobs)
        self._watcher.start()

    def wake(self, job_id: str, kind: str) -> None:
        pool = self._short_work if self._is_short(job_id, kind) else self._pool
        with self._lock:
            self._woken[job_id] = pool
            if job_id not in self._running:
                pool.submit(self._run_job, job_id)

    def close(self) -> None:
        """Stop the workers. An interrupted job keeps its commands, and continues at the next start."""
        self._pool.stopping.set()
        self._short_work.close()
        self._pool.close()
        self._watcher.join()

    def _is_short(self, job_id: str, kind: str) -> bool:
        if kind != "approve":
            return kind == "cancel"
        detail = self._job_worker.store.load(f"{DETAILS}/{job_id}", JobDetail)
        return bool(detail and detail.approval and detail.approval.gate == PUBLISH_GATE)

    def _run_job(self, job_id: str) -> None:
        with self._lock:
            if job_id in self._running or not self._woken.pop(job_id, None):
                return  # it was woken twice, and the other call has it
            self._running.add(job_id)
        try:
            if job := self._job_worker.open_job(job_id):
                self._job_worker.run_job(job)
        except Stopped:
            return
        except Exception as error:
            log.exception("Job %s has failed", job_id)
            reason = f"{type(error).__name__} stopped the job. The server's log says more."
            with suppress(OSError):
                self._job_worker.mark_failed(job_id, reason)
        with self._lock:
            self._running.remove(job_id)
            if job_id in self._woken and not self._pool.stopping.is_set():
                self._woken[job_id].submit(self._run_job, job_id)

    def _publish_local_jobs(self) -> None:
        """Keep publishing the status of the newest jobs, because people also create and change jobs at a terminal."""
        while not self._pool.stopping.wait(TICK_SECONDS):
            for job in islice(all_jobs(self._job_worker.home), JOBS_WATCHED):
                with suppress(AutofixError, OSError):  # it is damaged, or has just been removed
                    self._job_worker.publisher.publish(job)
