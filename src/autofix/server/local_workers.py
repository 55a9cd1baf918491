"""Run the server's jobs in its own process."""

import logging
import threading
from contextlib import suppress
from itertools import islice

from autofix.contracts.errors import AutofixError, Stopped
from autofix.host import stop
from autofix.jobs.catalog import all_jobs
from autofix.server.job_worker import TICK_SECONDS, JobWorker

JOBS_WATCHED = 100
log = logging.getLogger("autofix")


class LocalWorkers:
    def __init__(self, job_worker: JobWorker, at_once: int) -> None:
        self._job_worker = job_worker
        self._pool = stop.ThreadPool(at_once)
        self._woken_again: dict[str, bool] = {}
        """This maps each waiting or running job to whether it must run once more."""
        self._lock = threading.Lock()
        self._watcher = threading.Thread(target=self._publish_local_jobs)
        self._watcher.start()

    def wake(self, job_id: str, _: str) -> None:
        with self._lock:
            is_known = job_id in self._woken_again
            self._woken_again[job_id] = is_known
            if not is_known:
                self._pool.submit(self._run_job, job_id)

    def close(self) -> None:
        """Stop the workers. An interrupted job keeps its commands, and continues at the next start."""
        self._pool.close()
        self._watcher.join()

    def _run_job(self, job_id: str) -> None:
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
            if self._woken_again.pop(job_id) and not self._pool.stopping.is_set():
                self._woken_again[job_id] = False
                self._pool.submit(self._run_job, job_id)

    def _publish_local_jobs(self) -> None:
        """Keep publishing the status of the newest jobs, because people also create and change jobs at a terminal."""
        while not self._pool.stopping.wait(TICK_SECONDS):
            for job in islice(all_jobs(self._job_worker.home), JOBS_WATCHED):
                with suppress(AutofixError, OSError):  # it is damaged, or has just been removed
                    self._job_worker.publisher.publish(job)
