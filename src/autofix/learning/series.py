"""Run trials within one budget. Each is a job, so a series that was cut short goes on from their records."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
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
from autofix.learning.cases import Bug, CaseRepository
from autofix.learning.trial import GATE
from autofix.report.job_view import STORE, JobView, fingerprint
from autofix.runtime import control
from autofix.runtime.context import JobContext
from autofix.runtime.job_requests import validated_agent, with_limits
from autofix.runtime.run_loop import drive
from autofix.runtime.start import ATTACHMENTS, JobStarter

# These count as unsolved. Were they left out, an agent that crashes on every hard case would score best.
_LIMITS_REACHED = ("timeout", "agent_timeout", "cost_limit", "token_limit", "step_limit", "model_context")
_AGENT_FAILURES = (*_LIMITS_REACHED, "agent_failed", "invalid_result")
# Every later trial would fail in the same way.
_OUTAGES = ("model_", "out_of_quota", "not_logged_in", "agent_not_installed", "mcp_server_failed", "guard_failed")


@dataclass(frozen=True)
class NamedAgent:
    name: str
    choice: AgentChoice

    @classmethod
    def of(cls, repo: CaseRepository, choice: AgentChoice) -> "NamedAgent":
        resolved = validated_agent(choice, repo.home)
        if resolved.needs_the_terminal:
            raise InputError("usage", "Cases are tried unattended. Choose an agent that needs no terminal.")
        is_preset = choice.name in load_user_config(repo.home.config_file).presets
        return cls(choice.name if is_preset else open_agent(resolved).describe(), resolved)


@dataclass(frozen=True)
class Budget:
    dollars: float
    limits: dict[str, float]
    """These limits apply to each job, in place of the user's own."""


@dataclass
class Series:
    repo: CaseRepository
    budget: Budget
    folder: Path
    """This folder holds the id of each job so far, and is removed when the series is finished."""
    trials: list[Trial] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def run(self, bug: Bug, agent: NamedAgent, learned: str, label: str) -> Trial:
        """Run or continue one trial. Raise EnvironmentFault if the budget is spent or the agent's service is down."""
        home, progress = self.repo.home, self.repo.progress
        pointer = self.folder / fingerprint(bug.id, agent.name, agent.choice.model_dump_json(), learned)
        job = Job(home.jobs / pointer.read_text()) if pointer.exists() else None
        if not job or not (job.folder / RECORD).exists() or job.is_cancelled():
            job = self._start(bug, agent, learned)
            files.write_atomically(pointer, job.id)
        work = f"{bug.id} {label}"
        context = JobContext(home, job, _NestedProgress(progress, work))
        if is_new := not _result(bug, context.read_view()):
            control.resume(context, control.Amendment())
            with progress.working(work):
                drive(context)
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

    def require_budget(self, dollars: float) -> None:
        spent = self.usage.cost_usd or 0
        if spent + dollars > self.budget.dollars:
            raise EnvironmentFault(
                "budget_spent",
                f"${spent:.2f} of ${self.budget.dollars:.2f} is spent, and the next job may cost ${dollars:.2f}. "
                "With a higher --budget the same command goes on from here; --max-cost sets what one job may cost.",
            )

    def _start(self, bug: Bug, agent: NamedAgent, learned: str) -> Job:
        repo = self.repo
        starter = JobStarter(repo.home, repo.progress)
        packages = tuple(dict.fromkeys((*bug.extra_requirements, *repo.options.extra_requirements)))
        options = replace(repo.options, extra_requirements=packages)
        settings = starter.settings_at(options, Store(bug.folder / STORE), bug.origin)
        settings = with_limits(settings, agent.choice, self.budget.limits)
        fallback_costs = (each.limits.get("max_cost", 0) for each in agent.choice.team[1:])
        self.require_budget(max([settings.limits.max_cost, *fallback_costs]))
        spec = TrialSpec(
            flow="trial",
            title=bug.report.title,
            origin=bug.origin,
            report=bug.report,
            settings=settings,
            isolation=repo.isolation,
            project_clues=bug.project_clues,
            agent=agent.choice,
            hints=bug.hints,
            challenge=agent.choice.challenge,
            publish=False,
            learned=learned,
            known_fix=bug.fix,
        )
        with new_job(repo.home) as job:
            for name in (STORE, *([ATTACHMENTS] if bug.report.attachments else [])):
                shutil.copytree(bug.folder / name, job.folder / name)
            job.begin(ev.Started(spec=spec.model_dump(mode="json")))
        return job


@contextmanager
def series(repo: CaseRepository, budget: Budget, *identity: object) -> Iterator[Series]:
    """Begin or continue a series. A finished one is forgotten, since the model behind a name may change."""
    name = fingerprint(repo.source.location, repr(repo.options), budget.limits, *identity)
    folder = repo.home.cache / "series" / name
    with locks.hold_or_refuse(folder.with_suffix(".lock"), "The same command is already running. Wait for it to end."):
        yield Series(repo, budget, folder)
        files.remove(folder)


def _result(bug: Bug, view: JobView) -> Trial | None:
    """Return the outcome of a trial's job, or None while the job could still go on."""
    halt, hidden = view.state.halt, next((gate for gate in view.gates if gate.name == GATE), None)
    if hidden:
        outcome = TrialOutcome.SOLVED if hidden.status is GateStatus.PASSED else TrialOutcome.UNSOLVED
        code, message = hidden.reason_code, hidden.message
    elif halt and (halt.reason_code in _AGENT_FAILURES or not halt.reason_code.startswith(_OUTAGES)):
        is_blameless = halt.exit_code is Exit.ENVIRONMENT and halt.reason_code not in _AGENT_FAILURES
        outcome = TrialOutcome.NOT_JUDGED if is_blameless else TrialOutcome.UNSOLVED
        code, message = halt.reason_code, halt.message
    else:
        return None
    event_pairs = pairwise(view.job.events())
    gaps = (later.at - earlier.at for earlier, later in event_pairs if not isinstance(later, ev.Resumed))
    return Trial(
        case=bug.id,
        job_id=view.job.id,
        outcome=outcome,
        reason_code=code,
        message=message,
        seconds=round(sum(gap.total_seconds() for gap in gaps), 1),
        usage=view.state.usage,
    )


@dataclass(eq=False)
class _NestedProgress(Progress):
    """A progress display that shows a whole job as one piece of work."""

    outer: Progress
    label: str

    def began(self, work: str) -> None:
        self.outer.doing(self.label, work)

    def doing(self, work: str, activity: str) -> None:
        self.outer.doing(self.label, f"{work}: {activity}")

    def running(self, run: str, text: str, seconds: float) -> None:
        self.outer.running(run, f"{self.label}: {text}", seconds)

    def finished_running(self, run: str) -> None:
        self.outer.finished_running(run)
