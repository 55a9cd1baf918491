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
from autofix.flows import steering
from autofix.flows.bench import Bench
from autofix.flows.driving import drive
from autofix.flows.publishing import follow_up
from autofix.flows.standing import Standing
from autofix.flows.start import FixRequest, Starter, Where, usable
from autofix.flows.stepping import halt
from autofix.flows.unattended.cards import Diary, Poster, Sheet, put_up
from autofix.flows.unattended.ledger import Ledger, Order
from autofix.host import files
from autofix.host.home import Home
from autofix.host.redact import redact
from autofix.host.sandbox import choose_sandbox
from autofix.jobs import events as ev
from autofix.jobs.folder import RECORD
from autofix.jobs.record import Job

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


class Attendant:
    def __init__(self, home: Home, ledger: Ledger, sandbox: str | None = None) -> None:
        """Refuses a machine on which jobs could not run safely with nobody there."""
        user = load_user_config(home.config_file)
        self.home, self.ledger, self.poster = home, ledger, Poster(ledger)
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
            job = Starter(self.home, Progress()).fix(self._request(job_id, start))
            job.note(_OBEYED, Obeyed(needs=start.needs))
            return job
        except AutofixError as error:
            if orders:
                self.give_up(job_id, error.message)
            return None

    def give_up(self, job_id: str, why: str) -> None:
        if sheet := self.ledger.load(f"sheets/{job_id}", Sheet):
            failed = {"state": JobState.ENDED, "stage": "failed", "message": redact(why), "is_void": True}
            put_up(self.ledger, sheet.model_copy(update=failed))
        for name in self.ledger.orders(job_id):
            self.ledger.withdraw(name)

    def attend(self, job: Job, keep: Callable[[], None] = lambda: None) -> None:
        """`keep` saves the job elsewhere. It is called as the job goes on, and before any order is struck off."""
        bench = Bench(self.home, job, Diary(job.folder), hidden=tuple(filter(None, [self.ledger.folder])))
        self.poster.post(job)
        try:
            self._run(bench, keep)
        finally:
            keep()
        for name in _obeyed(job).orders:
            self.ledger.withdraw(name)
        self.poster.post(job, anyway=True)

    def _request(self, job_id: str, start: Order) -> FixRequest:
        return FixRequest(
            Where(repo_url=start.repo_url, sandbox=self.isolation.sandbox),
            BugReport(text=start.text),
            agent=load_user_config(self.home.config_file).agent,
            hints=start.hints,
            yes=start.yes,
            job_id=job_id,
        )

    def _run(self, bench: Bench, keep: Callable[[], None]) -> None:
        # News from the forge waits for an unfinished job, which may not yet have recorded its pull request.
        self._obey(bench, None if bench.now.is_at_rest else (*_URGENT, "start", "resume"))
        while True:
            before = _obeyed(bench.job)
            with self._watching(bench, keep):
                self._drive(bench)
            self._obey(bench)
            if _obeyed(bench.job) == before:
                return

    def _drive(self, bench: Bench) -> None:
        now = bench.now
        if bench.job.is_active() or not is_full(now.spec.isolation):
            return  # it belongs to someone at a terminal
        if now.spec.isolation != self.isolation:
            spec = now.spec.model_copy(update={"isolation": self.isolation})
            bench.job.append(ev.Amended(spec=spec.model_dump(mode="json")))
        if now.state.position and not now.is_at_rest:
            bench.job.append(ev.Resumed())  # the time that it lay about is not held against it
        try:
            drive(bench)
        except Exception as error:
            if isinstance(error, AutofixError) and error.reason_code == "busy":
                return
            log.exception("Job %s has failed", bench.job.id)
            message = f"{type(error).__name__} stopped the job. The log of the machine that ran it says more."
            state = bench.job.state()
            key = state.running or state.position or ev.Key(state.round, "prepared")
            halt(bench, key, error if isinstance(error, AutofixError) else EnvironmentFault("internal_error", message))

    @contextmanager
    def _watching(self, bench: Bench, keep: Callable[[], None]) -> Iterator[None]:
        over = threading.Event()

        def watch() -> None:
            while not over.wait(TICK_SECONDS):
                try:
                    self._obey(bench, _URGENT)
                    keep()
                    self.poster.post(bench.job)
                except Stopped:
                    return
                except Exception as error:  # the storage may be back by the next tick
                    log.warning("Job %s is not saved: %s", bench.job.id, redact(str(error)))

        watcher = threading.Thread(target=copy_context().run, args=(watch,))
        watcher.start()
        try:
            yield
        finally:
            over.set()
            watcher.join()

    def _obey(self, bench: Bench, kinds: tuple[str, ...] | None = None) -> None:
        orders, done = self.ledger.orders(bench.job.id), _obeyed(bench.job)
        for name, order in orders.items():
            if name in done.orders or (kinds and order.kind not in kinds):
                continue
            said = len(bench.job.state().user_feedback)
            try:
                _carry_out(bench, order, done)
            except AutofixError as error:
                bench.progress.say(f"Not done ({order.kind}): {error.message}")
            is_ci_round = order.kind == "ci" and len(bench.job.state().user_feedback) > said
            kept = (*(earlier for earlier in done.orders if earlier in orders), name)
            done = done.model_copy(update={"orders": kept, "ci_rounds": done.ci_rounds + is_ci_round})
            bench.job.note(_OBEYED, done)


def needs_of(job: Job) -> str | None:
    """What a worker must have to run it."""
    settings = Standing.of(job).spec.settings
    return _obeyed(job).needs or (None if settings.no_device else settings.devices.preferred.platform)


def _obeyed(job: Job) -> Obeyed:
    return job.state().note(_OBEYED, Obeyed) or Obeyed()


def _carry_out(bench: Bench, order: Order, done: Obeyed) -> None:
    if order.kind != "cancel" and not is_full(bench.now.spec.isolation):
        raise InputError("weak_sandbox", "The job began without a full sandbox. Go on with it at a terminal.")
    match order.kind:
        case "revise":
            steering.revise(bench, order.text)
        case "approve":
            steering.approve(bench, order.text)
        case "resume":
            steering.resume(bench, steering.Amendment())
        case "cancel":
            steering.cancel(bench, order.text or None)
        case "review":
            follow_up.from_review(bench)
        case "ci" if done.ci_rounds >= MOST_CI_ROUNDS:
            raise InputError("ci_rounds_spent", f"CI has sent it back {MOST_CI_ROUNDS} times. Say what should change.")
        case "ci":
            follow_up.from_ci(bench)
