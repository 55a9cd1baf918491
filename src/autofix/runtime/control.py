"""Resume, retry, revise, approve or cancel a job."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name

from autofix.config.load import load, load_user_config, merge
from autofix.config.settings import AgentChoice, ProjectConfig, Settings
from autofix.contracts.errors import InputError, NeedsPerson
from autofix.contracts.forges import Repository
from autofix.contracts.gates import GateResult
from autofix.contracts.publishing import PUBLISH_GATE
from autofix.host.scanner import register_secrets
from autofix.jobs import engine as engine_commands
from autofix.jobs import events as ev
from autofix.jobs.spec import SETUP, SetupHelp
from autofix.jobs.state import State
from autofix.report.job_view import OFFERED, JobView
from autofix.runtime.accounts import allow_pushes_to
from autofix.runtime.context import JobContext
from autofix.runtime.job_requests import LARGEST_REPORT, DeviceRequest, validated_agent, with_limits
from autofix.runtime.next_action import after_step, engine
from autofix.runtime.recovery import remove_local_workspaces, withdraw_delivery
from autofix.runtime.report_files import write_reports

_BASELINE = "baseline_verified"
_NEEDS_A_NEW_TASK = ("cannot_reproduce", "already_fixed", "needs_info", "gave_up", "workspace_lost")


@dataclass(frozen=True)
class Amendment:
    """The changes that a user may make to a job after its start."""

    agent: AgentChoice | None = None
    limits: dict[str, float] = field(default_factory=dict)
    extra_requirements: Sequence[str] = ()
    device: DeviceRequest = field(default_factory=DeviceRequest)
    no_publish: bool = False
    yes: bool = False
    config: Path | None = None
    """A file that takes the place of .autofix.yml."""


def resume(context: JobContext, amendment: Amendment) -> None:
    view = context.read_view()
    if view.state.cancelled:
        raise InputError("cancelled", f"Job {context.job.id} was cancelled. Start a new one with `autofix fix`.")
    _amend(context, view, amendment)
    if view.state.ended or (view.is_delivered and view.state.unheard_feedback):
        return  # `next` opens a round for the feedback
    halt = view.state.halt
    # An agent that declined its task has closed it, so it needs a new one.
    if halt and (not halt.retry or halt.reason_code in _NEEDS_A_NEW_TASK):
        engine(context).retry()
    elif not context.job.is_active():
        context.job.append(ev.Resumed())


def retry(context: JobContext, stage: str | None, amendment: Amendment) -> None:
    view = context.read_view()
    settings = amendment.config and _settings_from(amendment.config, context, view)
    if settings and not stage and view.state.steps[ev.Key(view.state.round, _BASELINE)].done:
        stage = _BASELINE  # what was shown with the old commands no longer holds
    engine(context).retry(stage)
    if settings:
        context.job.append(ev.Amended(spec=view.spec.model_copy(update={"settings": settings}).model_dump(mode="json")))
        if view.proposal:
            context.job.note(SETUP, SetupHelp())
        context.outdate_workspaces()
    _amend(context, context.read_view(), amendment)


def revise(context: JobContext, feedback: str) -> None:
    """Record feedback for the next task. After a delivery, `next` opens a new round for it."""
    view = context.read_view()
    if view.flow.only_checks or view.state.cancelled:
        why = "was cancelled" if view.state.cancelled else "only checks a branch"
        raise InputError("not_revisable", f"Job {context.job.id} {why}. Start a new one with `autofix fix`.")
    if not feedback.strip() or len(feedback) > LARGEST_REPORT:
        raise InputError("bad_feedback", "The feedback is empty, or over 1 MB. Say what should change.")
    if view.flow.before_feedback:
        resolve_name(view.flow.before_feedback)(view)
    register_secrets(context.home, feedback)
    context.job.append(ev.FeedbackGiven(text=feedback.strip()))
    if not view.delivery and (view.state.halt or view.state.approval):
        resume(context, Amendment())
    after_step(context.read_view())


def points_named(view: JobView, names: Sequence[str]) -> dict[str, GateResult]:
    """Return the open review points of the named gates, or all if none is named."""
    points = view.open_points if view.verdict or view.state.approval else {}
    if not points:
        raise InputError("nothing_to_approve", f"Job {view.job.id} waits for no approval. `autofix status` says more.")
    known = [gate.name for gate in points.values()]
    if unknown := [name for name in names if name not in known]:
        raise InputError("unknown_point", f"{unknown[0]!r} is no open review point. Choose from: {', '.join(known)}.")
    return {mark: gate for mark, gate in points.items() if not names or gate.name in names}


def accept_points(context: JobContext, points: dict[str, GateResult], remark: str | None = None) -> None:
    """Accept review points. The caller must have shown them, and the change, to a person."""
    approvals = (ev.Approved(gate=gate.name, fingerprint=mark, feedback=remark) for mark, gate in points.items())
    context.job.append(*approvals)
    write_reports(context)


def approve(context: JobContext, fingerprint: str, feedback: str | None = None, *, just_once: bool = False) -> None:
    """Grant what the job waits for, if that is still what was shown. `just_once` leaves `publish_to` as it is."""

    def grant(state: State) -> list[ev.Event]:
        if not state.approval or state.approval.fingerprint != fingerprint:
            raise InputError("approval_stale", "The job has changed since you saw it. Run `autofix approve` again.")
        view = JobView(context.job, state)
        granted = {fingerprint: state.approval.gate}
        if state.approval.gate == PUBLISH_GATE and not just_once:  # its summary names this effect and the next
            repository = state.note(OFFERED, Repository)
            assert repository
            allow_pushes_to(context.home, repository)
        if state.approval.gate in (PUBLISH_GATE, *view.flow.verdict_approvals):
            granted |= {mark: gate.name for mark, gate in view.open_points.items()}
        return [
            ev.Approved(gate=gate, fingerprint=mark, feedback=feedback, just_once=just_once and gate == PUBLISH_GATE)
            for mark, gate in granted.items()
        ]

    context.job.decide(grant)
    after_step(context.read_view())


def relay_approval(context: JobContext, fingerprint: str, feedback: str | None = None) -> None:
    """Grant an approval for a caller that may be an agent, if the flow lets an agent pass it on."""
    view = context.read_view()
    if not (approval := view.state.approval):
        message = f"Job {context.job.id} waits for no approval. `autofix status` says more."
        raise InputError("nothing_to_approve", message)
    if approval.gate not in view.flow.relayed_approvals:
        remedy = f"The user can run `autofix approve --job {context.job.id}` at a terminal."
        raise NeedsPerson("person_required", f"Only a person can approve {approval.gate}. {remedy}")
    if fingerprint != approval.fingerprint:
        raise InputError("approval_stale", "Another design waits. Show the user the one that `next` gives.")
    approve(context, fingerprint, feedback)


def cancel(context: JobContext, reason: str | None) -> None:
    engine_commands.cancel(context.job, reason)
    after_step(context.read_view())
    withdraw_delivery(context)
    if not context.job.is_active():  # else the process that runs it does so, once it has stopped
        remove_local_workspaces(context)
    write_reports(context)


def _settings_from(config: Path, context: JobContext, view: JobView) -> Settings:
    """Return the job's settings with what the file says about the project. Its limits and options stay."""
    user, old = load_user_config(context.home.config_file), view.spec.settings
    new = merge(user, load(ProjectConfig, config), view.spec.origin.location)
    taken = {name: getattr(new, name) for name in ("project", "commands", "policies", "instructions")}
    taken["devices"] = new.devices.model_copy(update={"preferred": old.devices.preferred.over(new.devices.preferred)})
    taken["extra_requirements"] = tuple(dict.fromkeys((*old.extra_requirements, *new.extra_requirements)))
    return old.model_copy(update=taken)


def _amend(context: JobContext, view: JobView, amendment: Amendment) -> None:
    spec = view.spec
    grants = load_user_config(context.home.config_file).grants_for(spec.origin.location)
    extra = tuple(dict.fromkeys((*spec.settings.extra_requirements, *amendment.extra_requirements)))
    new_agent = amendment.agent and validated_agent(amendment.agent, context.home)
    if new_agent and spec.agent:  # the stages of candidates are part of the plan
        new_agent = new_agent.model_copy(update={"candidates": spec.agent.candidates})
    settings = with_limits(amendment.device.over(spec.settings), new_agent, amendment.limits).model_copy(
        update={"grants": grants, "extra_requirements": extra}
    )
    agent = new_agent or spec.agent
    publishing = {"publish": spec.publish and not amendment.no_publish, "yes": spec.yes or amendment.yes}
    if (amended := spec.model_copy(update={"settings": settings, "agent": agent, **publishing})) != spec:
        context.job.append(ev.Amended(spec=amended.model_dump(mode="json")))
