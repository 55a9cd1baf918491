"""Say why a job is blocked, and how it goes on from the page and not from a terminal."""

import math
import re
from typing import Literal

from autofix.contracts.model import Model
from autofix.report.job_view import JobView

_SENTENCE_END = re.compile(r"(?<=[.?]) ")
_RUN_AGAIN = re.compile(r"(?:, (?:and|then) | and )run `autofix (?:resume|retry|publish)[^`]{0,200}`")
_TERMINAL_REMEDIES = ("`autofix resume", "`autofix retry", "`autofix revise", "--max-cost", "--max-tokens", "--timeout")
_ADVICE = {
    "needs_info": "Type your answer, and press Resume.",
    **dict.fromkeys(("cost_limit", "token_limit"), "Raise the limit, and press Resume."),
    **dict.fromkeys(("timeout", "agent_timeout", "step_limit"), "Press Resume to allow as much again."),
    **dict.fromkeys(
        ("cannot_reproduce", "already_fixed", "gave_up", "attempts_spent"),
        "Give the agent more to go on, and press Resume.",
    ),
}


class ReachedLimit(Model):
    name: Literal["maxCost", "maxTokens"]
    """The field of a resume request that raises it."""
    reached: float
    """The limit, or what was spent if that is more. A new limit must lie above it."""


class Blocker(Model):
    advice: str
    needs_answer: bool
    limit: ReachedLimit | None


def blocker_of(view: JobView) -> Blocker | None:
    if not ((blocked := view.blocked()) and blocked.recoverable):
        return None
    limits, spent, code = view.spec.settings.limits, view.state.usage, blocked.reason_code
    cost = math.ceil(max(limits.max_cost, spent.cost_usd or 0) * 100) / 100
    tokens = max(limits.agent_tokens, spent.counted_tokens)
    reached = {
        "cost_limit": ReachedLimit(name="maxCost", reached=cost),
        "token_limit": ReachedLimit(name="maxTokens", reached=tokens),
    }
    advice = _ADVICE.get(code, "Once that is put right, press Resume.")
    return Blocker(advice=advice, needs_answer=code == "needs_info", limit=reached.get(code))


def without_terminal_remedy(message: str) -> str:
    """Drop the remedy that the page has a button for. It is in the last line; an agent's words come before that."""
    before, _, last = message.rpartition("\n")
    sentences = _SENTENCE_END.split(_RUN_AGAIN.sub("", last))
    kept = (sentence for sentence in sentences if not any(remedy in sentence for remedy in _TERMINAL_REMEDIES))
    return f"{before}\n{' '.join(kept)}".strip()
