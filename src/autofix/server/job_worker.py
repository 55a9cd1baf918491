"""Apply a job's commands, and run the job until it ends or waits for a person."""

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
from autofix.runtime.job_requests import FixRequest, ProjectOptions, validated_agent
from autofix.runtime.next_action import halt, open_round_for_feedback
from autofix.runtime.run_loop import drive
from autofix.runtime.start import JobStarter
from autofix.server.job_status import ActivityLog, JobDetail, StatusPublisher, save_status
from autofix.server.shared_store import DETAILS, HANDLED_NOTE, HandledCommands, JobCommand, SharedStore

TICK_SECONDS = 2
MAX_CI_ROUNDS = 3
_URGENT = ("cancel", "revise")
log = logging.getLogger("autofix")


def is_full_sandbox(isolation: Isolation) -> bool:
    """Say whether a sandbox is safe unattended. None on macOS can end a detached child, so that is not required."""
    confines = isolation.files and isolation.network and isolation.host_sockets
    return confines and (isolation.child_cleanup or sys.platform == "darwin")


class JobWorker:
    def __init__(self, home: Home, store: SharedStore, sandbox: str | None = None) -> None:
        """Refuse a machine on which jobs could not run safely unattended."""
        user = load_user_config(home.config_file)
        self.home, self.store, self.publisher = home, store, StatusPublisher(store)
        self.isolation = choose_sandbox(sandbox or user.sandbox)
        if not is_full_sandbox(self.isolation):
            problem = f"Unattended jobs need a full sandbox, and this one is {self.isolation.described}."
            raise EnvironmentFault("weak_sandbox", f"{problem} Use bubblewrap or --sandbox container:IMAGE.")
        if validated_agent(user.agent, home).needs_the_terminal:
            raise InputError("usage", f"The agent in {home.config_file} needs a terminal. Name one that works alone.")

    def open_job(self, job_id: str) -> Job | None:
        """Open the job, or create it from its start command. If that fails, save why in its status and return None."""
        folder, commands = self.home.jobs / job_id, self.store.commands(job_id)
        if (folder / RECORD).is_file():
            return Job(folder)
        try:
            start = next((command for command in commands.values() if command.kind == "start"), None)
            if not start:
                raise InputError("unknown_job", "The job's folder is gone. Start a new job.")
            files.remove(folder)  # a start that was killed may have left it
            options = ProjectOptions(repo_url=start.repo_url, sandbox=self.isolation.sandbox)
            report, agent = BugReport(text=start.text), load_user_config(self.home.config_file).agent
            request = FixRequest(options, report, agent, hints=start.hints, yes=start.yes, job_id=job_id)
            job = JobStarter(self.home, Progress()).fix(request)
            job.note(HANDLED_NOTE, HandledCommands(needs=start.needs))
            return job
        except AutofixError as error:
            if commands:
                self.mark_failed(job_id, error.message)
            return None

    def mark_failed(self, job_id: str, reason: str) -> None:
        if detail := self.store.load(f"{DETAILS}/{job_id}", JobDetail):
            failed = {"state": JobState.ENDED, "stage": "failed", "message": redact(reason), "is_void": True}
            save_status(self.store, detail.model_copy(update=failed))
        for name in self.store.commands(job_id):
            self.store.remove_command(name)

    def run_job(self, job: Job, save: Callable[[], None] = lambda: None) -> None:
        """Run the job. `save` copies it elsewhere, and is called as it runs and before any command is removed."""
        context = JobContext(self.home, job, ActivityLog(job.folder), hidden=tuple(filter(None, [self.store.folder])))
        self.publisher.publish(job)
        try:
            self._run_until_idle(context, save)
        finally:
            save()
        self.publisher.publish(job, force=True)  # first, or the page would show the old status as the present one
        for name in _handled(job).commands:
            self.store.remove_command(name)

    def _run_until_idle(self, context: JobContext, save: Callable[[], None]) -> None:
        # News from the forge waits for an unfinished job, which may not yet have recorded its pull request.
        self._apply_commands(context, None if context.read_view().is_at_rest else (*_URGENT, "start", "resume"))
        while True:
            before = _handled(context.job)
            with self._watching(context, save):
                self._drive(context)
            self._apply_commands(context)
            if _handled(context.job) == before:
                return

    def _drive(self, context: JobContext) -> None:
        view = context.read_view()
        if context.job.is_active() or not is_full_sandbox(view.spec.isolation):
            return  # someone runs this job at a terminal
        if view.spec.isolation != self.isolation:
            spec = view.spec.model_copy(update={"isolation": self.isolation})
            context.job.append(ev.Amended(spec=spec.model_dump(mode="json")))
        if view.state.position and not view.is_at_rest:
            context.job.append(ev.Resumed())  # the time in the queue does not count against its time limit
        try:
            drive(context)
        except Exception as error:
            if isinstance(error, AutofixError) and error.reason_code == "busy":
                return
            log.exception("Job %s has failed", context.job.id)
            message = f"{type(error).__name__} stopped the job. The log of the machine that ran it says more."
            state = context.job.state()
            key = state.running or state.position or ev.Key(state.round, "prepared")
            fault = error if isinstance(error, AutofixError) else EnvironmentFault("internal_error", message)
            halt(context, key, fault)

    @contextmanager
    def _watching(self, context: JobContext, save: Callable[[], None]) -> Iterator[None]:
        finished = threading.Event()

        def watch() -> None:
            while not finished.wait(TICK_SECONDS):
                try:
                    self._apply_commands(context, _URGENT)
                    save()
                    self.publisher.publish(context.job)
                except Stopped:
                    return
                except Exception as error:  # the storage may be back by the next tick
                    log.warning("Job %s could not be saved: %s", context.job.id, redact(str(error)))

        watcher = threading.Thread(target=copy_context().run, args=(watch,))
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()

    def _apply_commands(self, context: JobContext, kinds: tuple[str, ...] | None = None) -> None:
        commands, handled = self.store.commands(context.job.id), _handled(context.job)
        for name, command in commands.items():
            if name in handled.commands or (kinds and command.kind not in kinds):
                continue
            feedback_count = len(context.job.state().user_feedback)
            try:
                _apply_command(context, command, handled)
            except AutofixError as error:
                context.progress.say(f"The {command.kind} command was not applied: {error.message}")
            is_ci_round = command.kind == "ci" and len(context.job.state().user_feedback) > feedback_count
            kept = (*(earlier for earlier in handled.commands if earlier in commands), name)
            handled = handled.model_copy(update={"commands": kept, "ci_rounds": handled.ci_rounds + is_ci_round})
            context.job.note(HANDLED_NOTE, handled)


def required_capability(job: Job) -> str | None:
    """Return what a worker must have to run the job, such as android."""
    settings = JobView.of(job).spec.settings
    return _handled(job).needs or (None if settings.no_device else settings.devices.preferred.platform)


def _handled(job: Job) -> HandledCommands:
    return HandledCommands.of(job.state())


def _apply_command(context: JobContext, command: JobCommand, handled: HandledCommands) -> None:
    if command.kind != "cancel" and not is_full_sandbox(context.read_view().spec.isolation):
        raise InputError("weak_sandbox", "The job began without a full sandbox. Continue it with `autofix resume`.")
    match command.kind:
        case "revise":
            control.revise(context, command.text)
        case "approve":
            control.approve(context, command.text)
        case "resume":
            if command.text:
                control.revise(context, command.text)
            control.resume(context, control.Amendment(limits=command.limits))
        case "cancel":
            if context.job.state().ended:  # only the round that waits for a slot is left to cancel
                open_round_for_feedback(context)
            control.cancel(context, command.text or None)
        case "review":
            follow_up.from_review(context)
        case "ci" if handled.ci_rounds >= MAX_CI_ROUNDS:
            raise InputError("ci_rounds_spent", f"CI still fails after {MAX_CI_ROUNDS} fixes. Say what should change.")
        case "ci":
            follow_up.from_ci(context)
