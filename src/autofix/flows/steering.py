"""What a user can do to a job that exists."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from autofix.config.load import load_user_config
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError, NeedsPerson
from autofix.contracts.forges import Repository
from autofix.contracts.gates import GateResult
from autofix.contracts.sources import DeliveryStatus
from autofix.flows import autopilot, publishing
from autofix.flows.accounts import allow_pushes_to
from autofix.flows.autopilot.rounds import require_an_iteration
from autofix.flows.bench import Bench
from autofix.flows.publishing import follow_up
from autofix.flows.recovery import vacate, withdraw_delivery
from autofix.flows.reports import write_reports
from autofix.flows.standing import OFFERED, Standing
from autofix.flows.start import LARGEST_REPORT, DeviceWish, usable, with_limits
from autofix.flows.stepping import engine, write_state
from autofix.host.scanner import register_secrets
from autofix.jobs import engine as engine_commands
from autofix.jobs import events as ev
from autofix.jobs.state import State

_NEEDS_A_NEW_TASK = ("cannot_reproduce", "already_fixed", "needs_info", "gave_up", "workspace_lost")


@dataclass(frozen=True)
class Amendment:
    """What may change in a job's frozen settings: who works, with what budget, what the tests may use, publishing."""

    agent: AgentChoice | None = None
    limits: dict[str, float] = field(default_factory=dict)
    extra_requirements: Sequence[str] = ()
    device: DeviceWish = field(default_factory=DeviceWish)
    no_publish: bool = False
    yes: bool = False


def resume(bench: Bench, amendment: Amendment) -> None:
    now = bench.now
    if now.state.cancelled:
        raise InputError("cancelled", f"Job {bench.job.id} was cancelled. Start a new one with `autofix fix`.")
    _amend(bench, now, amendment)
    is_delivered = now.delivery and now.delivery.status is DeliveryStatus.DELIVERED
    if now.state.ended or (is_delivered and now.state.unheard_feedback):
        return  # `next` opens a round for the feedback
    halt = now.state.halt
    # After an agent's own way out, there is no task to go on with: it needs a new one.
    if halt and (not halt.retry or halt.reason_code in _NEEDS_A_NEW_TASK):
        engine(bench).retry()
    elif not bench.job.is_active():
        bench.job.append(ev.Resumed())


def resume_from_forge(bench: Bench, amendment: Amendment, *, ci: bool, review: bool) -> None:
    """Resume with what the pull request's failed checks or its reviewers say."""
    if ci:
        follow_up.from_ci(bench)
    if review:
        follow_up.from_review(bench)
    if (state := bench.job.state()).ended and not state.unheard_feedback:
        sought = " or ".join(["failed check"] * ci + ["comment from anyone with write access"] * review)
        remedy = "`autofix ci` shows the checks, and `autofix revise` takes your own words."
        raise InputError("nothing_new", f"The pull request has no {sought} that the agent has not had. {remedy}")
    resume(bench, amendment)


def retry(bench: Bench, stage: str | None, amendment: Amendment) -> None:
    engine(bench).retry(stage)
    _amend(bench, bench.now, amendment)


def revise(bench: Bench, feedback: str) -> None:
    """It reaches the next task. After a delivery, `next` opens a round for it."""
    now = bench.now
    if now.spec.existing or now.state.cancelled:
        why = "was cancelled" if now.state.cancelled else "only checks a branch"
        raise InputError("not_revisable", f"Job {bench.job.id} {why}. Start a new one with `autofix fix`.")
    if not feedback.strip() or len(feedback) > LARGEST_REPORT:
        raise InputError("bad_feedback", "The feedback is empty, or over 1 MB. Say what should change.")
    if now.spec.flow == autopilot.FLOW:
        require_an_iteration(now)
    register_secrets(bench.home, feedback)
    bench.job.append(ev.FeedbackGiven(text=feedback.strip()))
    if not now.delivery and (now.state.halt or now.state.approval):
        resume(bench, Amendment())
    write_state(bench.now)


def points_named(now: Standing, names: Sequence[str]) -> dict[str, GateResult]:
    """The open review points of these gates, or all of them."""
    points = now.open_points if now.verdict or now.state.approval else {}
    if not points:
        raise InputError("nothing_to_approve", f"Job {now.job.id} waits for no approval. `autofix status` says more.")
    known = [gate.name for gate in points.values()]
    if unknown := [name for name in names if name not in known]:
        raise InputError("unknown_point", f"{unknown[0]!r} is no open review point. Choose from: {', '.join(known)}.")
    return {mark: gate for mark, gate in points.items() if not names or gate.name in names}


def accept_points(bench: Bench, points: dict[str, GateResult], remark: str | None = None) -> None:
    """For a face that has shown these points, and the change, to a person."""
    bench.job.append(*(ev.Approved(gate=gate.name, fingerprint=mark, feedback=remark) for mark, gate in points.items()))
    write_reports(bench)


def approve(bench: Bench, fingerprint: str, feedback: str | None = None) -> None:
    """Grant what the job waits for, if that is still what was shown."""

    def grant(state: State) -> list[ev.Event]:
        if not state.approval or state.approval.fingerprint != fingerprint:
            raise InputError("approval_stale", "The job has changed since you saw it. Run `autofix approve` again.")
        granted = {fingerprint: state.approval.gate}
        if state.approval.gate == publishing.GATE:  # its summary names this effect and the next
            repository = state.note(OFFERED, Repository)
            assert repository
            allow_pushes_to(bench.home, repository)
        if state.approval.gate in (publishing.GATE, autopilot.ACCEPT_GATE):
            granted |= {mark: gate.name for mark, gate in Standing(bench.job, state).open_points.items()}
        return [ev.Approved(gate=gate, fingerprint=mark, feedback=feedback) for mark, gate in granted.items()]

    bench.job.decide(grant)
    write_state(bench.now)


def relay_approval(bench: Bench, fingerprint: str, feedback: str | None = None) -> None:
    """For a caller that may be an agent. It can pass on the approval of a design, and no other."""
    if not (approval := bench.now.state.approval):
        raise InputError("nothing_to_approve", f"Job {bench.job.id} waits for no approval. `autofix status` says more.")
    if approval.gate != autopilot.DESIGN_GATE:
        remedy = f"The user can run `autofix approve --job {bench.job.id}` at a terminal."
        raise NeedsPerson("person_required", f"Only a person can approve {approval.gate}. {remedy}")
    if fingerprint != approval.fingerprint:
        raise InputError("approval_stale", "Another design waits. Show the user the one that `next` gives.")
    approve(bench, fingerprint, feedback)


def cancel(bench: Bench, reason: str | None) -> None:
    engine_commands.cancel(bench.job, reason)
    write_state(bench.now)
    withdraw_delivery(bench)
    if not bench.job.is_active():  # else the process that runs it does so, once it has stopped
        vacate(bench)
    write_reports(bench)


def _amend(bench: Bench, now: Standing, amendment: Amendment) -> None:
    spec = now.spec
    grants = load_user_config(bench.home.config_file).grants_for(spec.origin.location)
    extra = tuple(dict.fromkeys((*spec.settings.extra_requirements, *amendment.extra_requirements)))
    new_agent = amendment.agent and usable(amendment.agent, bench.home)
    if new_agent and spec.agent:  # the stages of candidates are part of the plan
        new_agent = new_agent.model_copy(update={"candidates": spec.agent.candidates})
    settings = with_limits(amendment.device.over(spec.settings), new_agent, amendment.limits).model_copy(
        update={"grants": grants, "extra_requirements": extra}
    )
    agent = new_agent or spec.agent
    wishes = {"publish": spec.publish and not amendment.no_publish, "yes": spec.yes or amendment.yes}
    if (amended := spec.model_copy(update={"settings": settings, "agent": agent, **wishes})) != spec:
        bench.job.append(ev.Amended(spec=amended.model_dump(mode="json")))
