"""Choose which of a job's agents answers a task."""

from autofix.config.settings import AgentChoice, Limits
from autofix.jobs.spec import CHALLENGE, JobSpec
from autofix.report.job_view import JobView

CANDIDATE, REVIEWER = "candidate-", "reviewer-"


def candidate_slots(spec: JobSpec) -> list[str]:
    candidates = spec.agent.candidates if spec.agent else ()
    return [f"{CANDIDATE}{number}" for number in range(1, len(candidates) + 1)]


def agent_for(view: JobView, kind: str, slot: str) -> AgentChoice | None:
    if not (lead := view.spec.agent):
        return None
    if slot in (slots := candidate_slots(view.spec)):
        return lead.candidates[slots.index(slot)]
    if lead.first_try and is_first_try(view, kind):
        return lead.first_try
    wanted = view.flow.roles.get(kind, kind)
    choice = next((choice for role, choice in lead.roles.items() if role == wanted), lead)
    # The challenger works beside the suite and the fixer, so it cannot have the terminal.
    return choice.model_copy(update={"interactive": False}) if kind == CHALLENGE and choice.interactive else choice


def is_first_try(view: JobView, kind: str) -> bool:
    """Say whether the cheap first agent has this task. It works until its first failure, and never again."""
    state, has_one = view.state, bool(view.spec.agent and view.spec.agent.first_try)
    has_failed = state.retries or state.round > 1 or any(step.failed_attempts for step in state.steps.values())
    return has_one and kind in ("reproduce", "repair") and not has_failed


def limits_for(view: JobView, choice: AgentChoice | None) -> Limits:
    """Return the limits for an agent: the job's, overridden by any that its role has."""
    limits = view.spec.settings.limits
    return limits.having(choice.limits) if choice and choice != view.spec.agent else limits
