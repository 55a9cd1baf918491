"""Open the agent that answers a job's tasks."""

from collections.abc import Callable
from pkgutil import resolve_name

from autofix.agents.base import Agent
from autofix.agents.programs.catalog import PROGRAMS
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError

# Each names a callable that takes an AgentChoice. Only the chosen one is imported: some take seconds to load.
AGENTS = {
    "auto": "autofix.agents.auto:pick",
    **dict.fromkeys(PROGRAMS, "autofix.agents.programs.agent:open_known"),
    "acp": "autofix.agents.programs.agent:open_acp",
    "builtin": "autofix.agents.builtin:BuiltinAgent",
    "command": "autofix.agents.command:CommandAgent",
    "human": "autofix.agents.human:Human",
}


def open_agent(choice: AgentChoice) -> Agent:
    """Return the chosen agent. Call this before a job is made, as it raises InputError if the agent cannot work."""
    name = _name_of(choice)
    if name not in AGENTS:
        raise InputError("unknown_agent", f"There is no agent {name!r}. Pass --agent with one of: {', '.join(AGENTS)}.")
    if choice.interactive and name not in ("auto", *PROGRAMS):
        raise InputError("not_interactive", f"The {name} agent has no interface to open. Leave out --interactive.")
    opener: Callable[[AgentChoice], Agent] = resolve_name(AGENTS[name])
    return opener(choice)


def _name_of(choice: AgentChoice) -> str:
    if choice.command is None or choice.name == "acp":
        return choice.name
    if choice.name not in ("auto", "command"):
        raise InputError("two_agents", f"Both --agent {choice.name} and --agent-command are given. Keep one.")
    return "command"
