"""Run trials within one budget. Each is a job, so a series that was cut short goes on from their records."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from autofix.agents import open_agent
from autofix.config.load import load_user_config
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault, Exit, InputError
from autofix.contracts.gates import GateStatus
from autofix.contracts.learning import Trial, TrialOutcome
from autofix.contracts.progress import Progress
from autofix.contracts.tasks import Usage
from autofix.host import files, locks
from autofix.host.store import Store
from autofix.jobs import events as ev
from autofix.jobs.catalog import new_job
from autofix.jobs.folder import RECORD
from autofix.jobs.record import Job
from autofix.learning import TrialSpec
from autofix.learning.cases import Bug, Ground
from autofix.learning.trial import GATE
from autofix.report.job_view import STORE, JobView, fingerprint
from autofix.runtime import control
from autofix.runtime.context import JobContext
from autofix.runtime.job_requests import validated_agent, with_limits
from autofix.runtime.run_loop import drive
from autofix.runtime.start import ATTACHMENTS, JobStarter

# The agent had its chance. Were these left out, one that crashes on every hard case would score best.
_AGENTS_OWN = (
    *("timeout", "agent_timeout", "cost_limit", "token_limit", "step_limit", "model_context"),
    *("agent_failed", "invalid_result"),
)
# Every later trial would fail in the same way.
_OUTAGES = ("model_", "out_of_quota", "not_logged_in", "agent_not_installed", "mcp_server_failed", "guard_failed")


@dataclass(frozen=True)
class Entrant:
    name: str
    choice: AgentChoice

    @classmethod
    def of(cls, ground: Ground, choice: AgentChoice) -> "Entrant":
        spelled_out = validated_agent(choice, ground.home)
        if spelled_out.needs_the_terminal:
            raise InputError("usage", "Cases are tried unattended. Choose an agent that needs no terminal.")
        is_preset = choice.name in load_user_config(ground.home.config_file).presets
        return cls(choice.name if is_preset else open_agent(spelled_out).describe(), spelled_out)


@dataclass(frozen=True)
class Budget:
    dollars: float
    limits: dict[str, float]
    """For each job, where they differ from the user's own."""


@dataclass
class Series:
    ground: Ground
    budget: Budget
    folder: Path
    """Names the jobs so far. It is there only until the series is finished."""
    trials: list[Trial] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def run(self, bug: Bug, entrant: Entrant, learned: str, label: str) -> Trial:
        """Raises EnvironmentFault when the budget or the agent's service has run out."""
        home, progress = self.ground.home, self.ground.progress
        pointer = self.folder / fingerprint(bug.id, entrant.name, entrant.choice.model_dump_json(), learned)
        job = Job(home.jobs / pointer.read_text()) if pointer.exists() else None
        if not job or not (job.folder / RECORD).exists() or job.is_cancelled():
            job = self._start(bug, entrant, learned)
            files.write_atomically(pointer, job.id)
        work = f"{bug.id} {label}"
        context = JobContext(home, job, _Inside(progress, work))
        if is_new := not _result(bug, context.read_view()):
            control.resume(context, control.Amendment())
            progress.began(work)
            try:
                drive(context)
            finally:
                progress.ended(work)
        if not (trial := _result(bug, context.read_view())):
            blocked = context.read_view().blocked()
            assert blocked
            raise EnvironmentFault(blocked.reason_code, f"{blocked.message}\nThe same command goes on from here.")
        files.remove(context.workspaces)
        self.trials.append(trial)
        self.usage += trial.usage
        why = f" ({trial.reason_code})" if trial.reason_code else ""
        progress.say(f"{work}: {trial.outcome.replace('_', ' ')}{why}{'' if is_new else ', in an earlier run'}")
        return trial

    def afford(self, dollars: float) -> None:
        spent = self.usage.cost_usd or 0
        if spent + dollars > self.budget.dollars:
            raise EnvironmentFault(
                "budget_spent",
                f"${spent:.2f} of ${self.budget.dollars:.2f} is spent, and the next job may cost ${dollars:.2f}. "
                "With a higher --budget the same command goes on from here; --max-cost sets what one job may cost.",
            )

    def _start(self, bug: Bug, entrant: Entrant, learned: str) -> Job:
        ground = self.ground
        starter = JobStarter(ground.home, ground.progress)
        settings = starter.settings_at(ground.where_for(bug), Store(bug.folder / STORE), bug.origin)
        settings = with_limits(settings, entrant.choice, self.budget.limits)
        self.afford(
            max(settings.limits.max_cost, *(each.limits.get("max_cost", 0) for each in entrant.choice.team[1:]), 0)
        )
        spec = TrialSpec(
            flow="trial",
            title=bug.report.title,
            origin=bug.origin,
            report=bug.report,
            settings=settings,
            isolation=ground.isolation,
            project_clues=bug.project_clues,
            agent=entrant.choice,
            hints=bug.hints,
            challenge=entrant.choice.challenge,
            publish=False,
            learned=learned,
            known_fix=bug.fix,
        )
        with new_job(ground.home) as job:
            for name in (STORE, *([ATTACHMENTS] if bug.report.attachments else [])):
                shutil.copytree(bug.folder / name, job.folder / name)
            job.begin(ev.Started(spec=spec.model_dump(mode="json")))
        return job


@contextmanager
def series(ground: Ground, budget: Budget, *identity: object) -> Iterator[Series]:
    """A finished series is forgotten: the model behind a name may have changed by the next one."""
    name = fingerprint(ground.source.location, repr(ground.where), budget.limits, *identity)
    folder = ground.home.cache / "series" / name
    with locks.attempt(folder.with_suffix(".lock")) as free:
        if not free:
            raise InputError("busy", "The same command is already running. Wait for it to end.")
        yield Series(ground, budget, folder)
        files.remove(folder)


def _result(bug: Bug, view: JobView) -> Trial | None:
    """None while the job could still go on."""
    halt, hidden = view.state.halt, next((gate for gate in view.gates if gate.name == GATE), None)
    if hidden:
        outcome = TrialOutcome.SOLVED if hidden.status is GateStatus.PASSED else TrialOutcome.UNSOLVED
        code, message = hidden.reason_code, hidden.message
    elif halt and (halt.reason_code in _AGENTS_OWN or not halt.reason_code.startswith(_OUTAGES)):
        is_blameless = halt.exit_code is Exit.ENVIRONMENT and halt.reason_code not in _AGENTS_OWN
        outcome = TrialOutcome.NOT_JUDGED if is_blameless else TrialOutcome.UNSOLVED
        code, message = halt.reason_code, halt.message
    else:
        return None
    gaps = (
        later.at - earlier.at for earlier, later in pairwise(view.job.events()) if not isinstance(later, ev.Resumed)
    )
    return Trial(
        case=bug.id,
        job_id=view.job.id,
        outcome=outcome,
        reason_code=code,
        message=message,
        seconds=round(sum(gap.total_seconds() for gap in gaps), 1),
        usage=view.state.usage,
    )


class _Inside(Progress):
    """Shows a whole job as one piece of work."""

    def __init__(self, outer: Progress, work: str) -> None:
        self._outer = outer
        self._work = work

    def began(self, work: str) -> None:
        self._outer.doing(self._work, work)

    def doing(self, work: str, activity: str) -> None:
        self._outer.doing(self._work, f"{work}: {activity}")
