"""Run one stage of a job and say what it needs now. This is what `autofix next` does."""

from contextlib import suppress
from pkgutil import resolve_name

from autofix.contracts.actions import Action, Advanced, AgentRequired, ApprovalRequired, TaskPointer
from autofix.contracts.errors import AutofixError, InputError, Stopped
from autofix.host import stop
from autofix.jobs import events as ev
from autofix.jobs.engine import Engine
from autofix.jobs.events import Event, Key
from autofix.jobs.folder import RECORD
from autofix.jobs.stages import StagePlan
from autofix.jobs.state import State
from autofix.report.job_view import PROOF, JobView
from autofix.runtime.context import JobContext, StageContext
from autofix.runtime.recovery import remove_local_workspaces, withdraw_delivery


def engine(context: JobContext) -> Engine[StageContext]:
    def plan(state: State) -> StagePlan[StageContext]:
        view = JobView(context.job, state)
        return StagePlan(state.round, resolve_name(view.flow.plan)(view.spec, state))

    return Engine(
        context.job,
        plan,
        context=lambda state, key: StageContext(context, JobView(context.job, state), key),
        deadline=lambda state: JobView(context.job, state).deadline,
    )


def advance(context: JobContext) -> Action:
    try:
        return _advance(context)
    except Stopped:
        if not context.job.is_cancelled():
            raise
    return _advance(context)  # which now runs nothing


def advance_until_needed(context: JobContext) -> Action:
    """Run stages until the job has ended, or needs an agent or a person."""
    while isinstance(action := advance(context), Advanced):
        stop.check()
    return action


def _advance(context: JobContext) -> Action:
    try:
        open_round_for_feedback(context)
        key = engine(context).advance()
    except InputError as refusal:
        if refusal.reason_code != "busy":
            raise
        return context.read_view().paused("busy", refusal.message)
    if context.job.is_cancelled():  # `cancel` may itself have been killed
        with suppress(AutofixError):  # `status` shows it, and `cancel` says why
            withdraw_delivery(context)
        remove_local_workspaces(context)
    view = context.read_view()
    if view.is_at_rest and _reports_are_stale(context):
        _come_to_rest(context, view)
    after_step(view)
    return _action(context, view, key)


def _come_to_rest(context: JobContext, view: JobView) -> None:
    from autofix.lab.apps import discard_apps  # imported late, so that `next` on an ended job answers quickly
    from autofix.runtime.report_files import write_reports

    if not view.state.halt:
        discard_apps(context.job.folder)
    if (view.delivered or (view.flow.only_checks and view.state.ended)) and not view.state.has_unsaved_work:
        remove_local_workspaces(context)
    write_reports(context)


def after_step(view: JobView) -> None:
    """Tell the flow that the job has moved."""
    if view.flow.after_step:
        resolve_name(view.flow.after_step)(view)


def _reports_are_stale(context: JobContext) -> bool:
    """Compare the files' times, since a process may be killed between recording an event and reporting it."""
    proof, record = context.job.folder / PROOF, context.job.folder / RECORD
    return not proof.exists() or proof.stat().st_mtime_ns <= record.stat().st_mtime_ns


def halt(context: JobContext, key: Key, error: AutofixError) -> None:
    """Block the job for an error that happened between steps. Its open tasks stay open."""
    cause = ev.Halted(
        key=key, reason_code=error.reason_code, message=error.message, exit_code=error.exit_code, retry=key
    )
    context.job.decide(lambda state: [] if state.halt or state.cancelled else [cause])
    after_step(context.read_view())


def open_round_for_feedback(context: JobContext) -> None:
    """Open a round if feedback has come since the delivery."""
    context.job.decide(lambda state: _new_round(JobView(context.job, state)))


def _new_round(view: JobView) -> list[Event]:
    at_rest = view.state.ended or view.state.approval or view.state.halt
    return [ev.RoundOpened()] if view.state.unheard_feedback and view.is_delivered and at_rest else []


def _action(context: JobContext, view: JobView, key: Key | None) -> Action:
    state, job_id = view.state, context.job.id
    if blocked := view.blocked():
        return blocked
    if state.ended:
        return advance(context) if _new_round(view) else view.completed()
    if key and state.steps[key].done:
        return Advanced(job_id=job_id, stage=key.stage)
    if state.open_tasks:
        return _agent_required(context, view, (key and state.steps[key].task) or state.open_tasks[0])
    if approval := state.approval:
        return ApprovalRequired(
            job_id=job_id, gate=approval.gate, summary=approval.summary, fingerprint=approval.fingerprint
        )
    return advance(context)  # another process answered the task a moment ago


def _agent_required(context: JobContext, view: JobView, first: ev.TaskIssued) -> Action:
    from autofix.runtime.task_files import task_file, write_task_file  # imported late, since it loads the lab

    tasks = {}
    for issued in view.state.open_tasks:
        try:
            tasks[issued.task_id] = write_task_file(context, view, issued)
        except AutofixError as error:
            halt(context, issued.key, error)
            return advance(context)  # which now only reports the halt
    pointers = tuple(
        TaskPointer(task_id=issued.task_id, stage=issued.kind, task_file=str(task_file(context, issued)))
        for issued in view.state.open_tasks
    )
    return AgentRequired(
        job_id=context.job.id,
        stage=first.kind,
        task_file=str(task_file(context, first)),
        task=tasks[first.task_id],
        open_tasks=pointers,
    )
