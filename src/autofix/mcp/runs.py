"""Run a job's stages in the background: a test suite can take longer than a client waits for a tool."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait

from autofix.contracts.actions import Action, Advanced, Blocked
from autofix.contracts.progress import Progress
from autofix.host import stop
from autofix.host.home import Home
from autofix.jobs.record import Job
from autofix.runtime.context import JobContext
from autofix.runtime.next_action import advance


class BackgroundRuns:
    def __init__(self, home: Home, wait_seconds: float) -> None:
        self._home = home
        self._wait_seconds = wait_seconds
        self._pool = ThreadPoolExecutor()
        self._running: dict[str, Future[Action]] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def next(self, job: Job) -> Action:
        """Return the next action for an agent or a person, or `busy` if that takes too long. The work continues."""
        context = JobContext(self._home, job, Progress())
        with self._lock:
            run = self._running.get(job.id)
            # What a run found while nobody waited may be out of date, so the job is asked again. A failure is raised.
            if run is None or (run.done() and not run.exception()):
                run = self._running[job.id] = self._pool.submit(self._advance, context)
        if wait([run], self._wait_seconds).done:
            self._running.pop(job.id, None)
            return run.result()
        return Blocked(
            job_id=job.id,
            stage=context.read_view().stage,
            reason_code="busy",
            message="autofix is still at work. Call `next` again.",
            recoverable=True,
            retry_stage=None,
        )

    def close(self) -> None:
        """Stop the runs. An interrupted stage runs again at the next `next`."""
        self._closed.set()
        self._pool.shutdown(cancel_futures=True)

    def _advance(self, context: JobContext) -> Action:
        with stop.when(self._closed.is_set):
            while isinstance(action := advance(context), Advanced):
                stop.check()
        return action
