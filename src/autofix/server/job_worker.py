"""Carry out a job's orders, and drive it until it comes to rest."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context

from autofix.config.load import load_user_config
from autofix.contracts.actions import JobState
from autofix.contracts.errors import AutofixError, EnvironmentFault, InputError, Stopped
from autofix.contracts.gates import Isolation
from autofix.contracts.model import Model
from autofix.contracts.progress import Progress
from autofix.contracts.reports import BugReport
from autofix.flows.publishing import follow_up
from autofix.host import files
from autofix.host.home import Home
from autofix.host.redact import redact
from autofix.host.sandbox import choose_sandbox
from autofix.jobs import events as ev
from autofix.jobs.folder import RECORD
from autofix.jobs.record import Job
from autofix.report.job_view import JobView
from autofix.runtime import control
from autofix.runtime.context import JobContext
from autofix.runtime.next_action import halt
from autofix.runtime.run_loop import drive
from autofix.runtime.start import FixRequest, JobStarter, ProjectOptions, usable
from autofix.server.job_status import ActivityLog, JobDetail, StatusPublisher, put_up
from autofix.server.shared_store import Order, SharedStore

TICK_SECONDS = 2
MOST_CI_ROUNDS = 3
_OBEYED = "orders"
_URGENT = ("cancel", "revise")
log = logging.getLogger("autofix")


class Obeyed(Model):
    orders: tuple[str, ...] = ()
    ci_rounds: int = 0
    needs: str | None = None


def is_full(isolation: Isolation) -> bool:
    """No sandbox on macOS can end a child that has detached itself."""
    confines = isolation.files and isolation.network and isolation.host_sockets
    return confines and (isolation.child_cleanup or sys.platform == "darwin")


class JobWorker:
    def __init__(self, home: Home, ledger: SharedStore, sandbox: str | None = None) -> None:
        """Refuses a machine on which jobs could not run safely with nobody there."""
        user = load_user_config(home.config_file)
        self.home, self.ledger, self.poster = home, ledger, StatusPublisher(ledger)
        self.isolation = choose_sandbox(sandbox or user.sandbox)
        if not is_full(self.isolation):
            problem = f"Unattended jobs need a full sandbox, and this one is {self.isolation.described}."
            raise EnvironmentFault("weak_sandbox", f"{problem} Use bubblewrap or --sandbox container:IMAGE.")
        if usable(user.agent, home).needs_the_terminal:
            raise InputError("usage", f"The agent in {home.config_file} needs a terminal. Name one that works alone.")

    def open(self, job_id: str) -> Job | None:
        """The job, made from its order if it is not here yet. None if that is refused, which its card then says."""
        folder, orders = self.home.jobs / job_id, self.ledger.orders(job_id)
        if (folder / RECORD).is_file():
            return Job(folder)
        try:
            start = next((order for order in orders.values() if order.kind == "start"), None)
            if not start:
                raise InputError("unknown_job", "The job's folder is gone. Start a new one.")
            files.remove(folder)  # of a start that was killed
            job = JobStarter(self.home, Progress()).fix(self._request(job_id, start))
            job.note(_OBEYED, Obeyed(needs=start.needs))
            return job
        except AutofixError as error:
            if orders:
                self.give_up(job_id, error.message)
            return None

    def give_up(self, job_id: str, why: str) -> None:
        if sheet := self.ledger.load(f"sheets/{job_id}", JobDetail):
            failed = {"state": JobState.ENDED, "stage": "failed", "message": redact(why), "is_void": True}
            put_up(self.ledger, sheet.model_copy(update=failed))
        for name in self.ledger.orders(job_id):
            self.ledger.withdraw(name)

    def attend(self, job: Job, keep: Callable[[], None] = lambda: None) -> None:
        """`keep` saves the job elsewhere. It is called as the job goes on, and before any order is struck off."""
        context = JobContext(self.home, job, ActivityLog(job.folder), hidden=tuple(filter(None, [self.ledger.folder])))
        self.poster.post(job)
        try:
            self._run(context, keep)
        finally:
            keep()
        for name in _obeyed(job).orders:
            self.ledger.withdraw(name)
        self.poster.post(job, anyway=True)

    def _request(self, job_id: str, start: Order) -> FixRequest:
        return FixRequest(
            ProjectOptions(repo_url=start.repo_url, sandbox=self.isolation.sandbox),
            BugReport(text=start.text),
            agent=load_user_config(self.home.config_file).agent,
            hints=start.hints,
            yes=start.yes,
            job_id=job_id,
        )

    def _run(self, context: JobContext, keep: Callable[[], None]) -> None:
        # News from the forge waits for an unfinished job, which may not yet have recorded its pull request.
        self._obey(context, None if context.read_view().is_at_rest else (*_URGENT, "start", "resume"))
        while True:
            before = _obeyed(context.job)
            with self._watching(context, keep):
                self._drive(context)
            self._obey(context)
            if _obeyed(context.job) == before:
                return

    def _drive(self, context: JobContext) -> None:
        view = context.read_view()
        if context.job.is_active() or not is_full(view.spec.isolation):
            return  # it belongs to someone at a terminal
        if view.spec.isolation != self.isolation:
            spec = view.spec.model_copy(update={"isolation": self.isolation})
            context.job.append(ev.Amended(spec=spec.model_dump(mode="json")))
        if view.state.position and not view.is_at_rest:
            context.job.append(ev.Resumed())  # the time that it lay about is not held against it
        try:
            drive(context)
        except Exception as error:
            if isinstance(error, AutofixError) and error.reason_code == "busy":
                return
            log.exception("Job %s has failed", context.job.id)
            message = f"{type(error).__name__} stopped the job. The log of the machine that ran it says more."
            state = context.job.state()
            key = state.running or state.position or ev.Key(state.round, "prepared")
            halt(
                context, key, error if isinstance(error, AutofixError) else EnvironmentFault("internal_error", message)
            )

    @contextmanager
    def _watching(self, context: JobContext, keep: Callable[[], None]) -> Iterator[None]:
        over = threading.Event()

        def watch() -> None:
            while not over.wait(TICK_SECONDS):
                try:
                    self._obey(context, _URGENT)
                    keep()
                    self.poster.post(context.job)
                except Stopped:
                    return
                except Exception as error:  # the storage may be back by the next tick
                    log.warning("Job %s is not saved: %s", context.job.id, redact(str(error)))

        watcher = threading.Thread(target=copy_context().run, args=(watch,))
        watcher.start()
        try:
            yield
        finally:
            over.set()
            watcher.join()

    def _obey(self, context: JobContext, kinds: tuple[str, ...] | None = None) -> None:
        orders, done = self.ledger.orders(context.job.id), _obeyed(context.job)
        for name, order in orders.items():
            if name in done.orders or (kinds and order.kind not in kinds):
                continue
            said = len(context.job.state().user_feedback)
            try:
                _carry_out(context, order, done)
            except AutofixError as error:
                context.progress.say(f"Not done ({order.kind}): {error.message}")
            is_ci_round = order.kind == "ci" and len(context.job.state().user_feedback) > said
            kept = (*(earlier for earlier in done.orders if earlier in orders), name)
            done = done.model_copy(update={"orders": kept, "ci_rounds": done.ci_rounds + is_ci_round})
            context.job.note(_OBEYED, done)


def needs_of(job: Job) -> str | None:
    """What a worker must have to run it."""
    settings = JobView.of(job).spec.settings
    return _obeyed(job).needs or (None if settings.no_device else settings.devices.preferred.platform)


def _obeyed(job: Job) -> Obeyed:
    return job.state().note(_OBEYED, Obeyed) or Obeyed()


def _carry_out(context: JobContext, order: Order, done: Obeyed) -> None:
    if order.kind != "cancel" and not is_full(context.read_view().spec.isolation):
        raise InputError("weak_sandbox", "The job began without a full sandbox. Go on with it at a terminal.")
    match order.kind:
        case "revise":
            control.revise(context, order.text)
        case "approve":
            control.approve(context, order.text)
        case "resume":
            control.resume(context, control.Amendment())
        case "cancel":
            control.cancel(context, order.text or None)
        case "review":
            follow_up.from_review(context)
        case "ci" if done.ci_rounds >= MOST_CI_ROUNDS:
            raise InputError("ci_rounds_spent", f"CI has sent it back {MOST_CI_ROUNDS} times. Say what should change.")
        case "ci":
            follow_up.from_ci(context)
