"""`next`: run one stage, and say what the job needs now."""

from contextlib import suppress
from importlib import import_module

from autofix.contracts.actions import Action, Advanced, AgentRequired, ApprovalRequired, Blocked, TaskPointer
from autofix.contracts.errors import AutofixError, Stopped
from autofix.contracts.sources import DeliveryStatus
from autofix.flows import FLOWS, autopilot
from autofix.flows.bench import Bench, Work
from autofix.flows.handout import hand_out, task_file
from autofix.flows.recovery import vacate, withdraw_delivery
from autofix.flows.reports import write_reports
from autofix.flows.standing import PROOF, Standing
from autofix.jobs import events as ev
from autofix.jobs.engine import Busy, Engine
from autofix.jobs.events import Event, Key
from autofix.jobs.folder import RECORD
from autofix.jobs.stages import Plan
from autofix.jobs.state import State
from autofix.lab.apps import discard_apps


def engine(bench: Bench) -> Engine[Work]:
    def plan(state: State) -> Plan[Work]:
        spec = Standing(bench.job, state).spec
        return Plan(state.round, import_module(FLOWS[spec.flow]).plan(spec, state))

    return Engine(
        bench.job,
        plan,
        context=lambda state, key: Work(bench, Standing(bench.job, state), key),
        deadline=lambda state: Standing(bench.job, state).deadline,
    )


def advance(bench: Bench) -> Action:
    try:
        return _advance(bench)
    except Stopped:
        if not bench.job.is_cancelled():
            raise
    return _advance(bench)  # which now runs nothing


def _advance(bench: Bench) -> Action:
    try:
        bench.job.decide(lambda state: _new_round(Standing(bench.job, state)))
        key = engine(bench).advance()
    except Busy as busy:
        stage, code = bench.now.stage, busy.reason_code
        return Blocked(
            job_id=bench.job.id, stage=stage, reason_code=code, message=busy.message, recoverable=True, retry_stage=None
        )
    if bench.job.is_cancelled():  # `cancel` may itself have been killed
        with suppress(AutofixError):  # `status` shows it, and `cancel` says why
            withdraw_delivery(bench)
        vacate(bench)
    now = bench.now
    if now.is_at_rest and _has_news(bench):
        if not now.state.halt:
            discard_apps(bench.job.folder)
        if now.delivered and not now.state.has_unsaved_work:
            vacate(bench)
        write_reports(bench)
    write_state(now)
    return _action(bench, now, key)


def write_state(now: Standing) -> None:
    if now.spec.flow == autopilot.FLOW:
        from autofix.flows.autopilot import journal

        journal.write_state(now)


def _has_news(bench: Bench) -> bool:
    """Asked of the files, since the process that recorded the news may have been killed before it reported them."""
    proof, record = bench.job.folder / PROOF, bench.job.folder / RECORD
    return not proof.exists() or proof.stat().st_mtime_ns <= record.stat().st_mtime_ns


def halt(bench: Bench, key: Key, error: AutofixError) -> None:
    """For a fault that strikes between steps. The open tasks stay open."""
    cause = ev.Halted(
        key=key, reason_code=error.reason_code, message=error.message, exit_code=error.exit_code, retry=key
    )
    bench.job.decide(lambda state: [] if state.halt or state.cancelled else [cause])
    write_state(bench.now)


def _new_round(now: Standing) -> list[Event]:
    delivered = now.delivery and now.delivery.status is DeliveryStatus.DELIVERED
    at_rest = now.state.ended or now.state.approval or now.state.halt
    return [ev.RoundOpened()] if now.state.unheard_feedback and delivered and at_rest else []


def _action(bench: Bench, now: Standing, key: Key | None) -> Action:
    state, job_id = now.state, bench.job.id
    if blocked := now.blocked():
        return blocked
    if state.ended:
        return advance(bench) if _new_round(now) else now.completed()
    if key and state.steps[key].done:
        return Advanced(job_id=job_id, stage=key.stage)
    if state.open_tasks:
        return _agent_required(bench, now, (key and state.steps[key].task) or state.open_tasks[0])
    if approval := state.approval:
        return ApprovalRequired(
            job_id=job_id, gate=approval.gate, summary=approval.summary, fingerprint=approval.fingerprint
        )
    return advance(bench)  # another process answered the task a moment ago


def _agent_required(bench: Bench, now: Standing, first: ev.TaskIssued) -> Action:
    for issued in now.state.open_tasks:
        try:
            hand_out(bench, now, issued)
        except AutofixError as error:
            halt(bench, issued.key, error)
            return advance(bench)  # which now only reports the halt
    pointers = tuple(
        TaskPointer(task_id=issued.task_id, stage=issued.kind, task_file=str(task_file(bench, issued)))
        for issued in now.state.open_tasks
    )
    return AgentRequired(
        job_id=bench.job.id, stage=first.kind, task_file=str(task_file(bench, first)), open_tasks=pointers
    )
