"""Whoever answers a task."""

from collections.abc import Callable
from pkgutil import resolve_name

from autofix.agents.base import Agent
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError

# Each names a callable that takes an AgentChoice. Only the chosen one is imported: some take seconds to load.
AGENTS = {
    "command": "autofix.agents.command:CommandAgent",
}


def open_agent(choice: AgentChoice) -> Agent:
    """The chosen agent. Raises InputError if it could not work as chosen, so call this before a job is made."""
    name = _name_of(choice)
    if name not in AGENTS:
        raise InputError("unknown_agent", f"There is no agent {name!r}. Pass --agent with one of: {', '.join(AGENTS)}.")
    opener: Callable[[AgentChoice], Agent] = resolve_name(AGENTS[name])
    return opener(choice)


def _name_of(choice: AgentChoice) -> str:
    if choice.command is None:
        return choice.name
    if choice.name not in ("auto", "command"):
        raise InputError("two_agents", f"Both --agent {choice.name} and --agent-command are given. Keep one.")
    return "command"
