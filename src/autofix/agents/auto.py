"""Pick an agent for a user who has named none."""

from dataclasses import dataclass

from autofix.agents import open_agent
from autofix.agents.base import Agent, Assignment
from autofix.agents.programs.agent import ProgramAgent
from autofix.agents.programs.catalog import PROGRAMS
from autofix.agents.programs.installed import Installed, find
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError
from autofix.contracts.tasks import Answer

_WAYS_ON = f"""No coding agent is installed, and no model is set. Do one of these:
  - Install an agent ({", ".join(PROGRAMS)}); `autofix agents` says how.
  - Use the built-in agent: pass --model PROVIDER:NAME with the provider's key set, or --model NAME --base-url URL.
  - Run any program: --agent-command 'ARGV', with --agent acp if it speaks ACP.
  - Write the test and the fix yourself: --agent human."""


@dataclass(frozen=True)
class Picked:
    name: str
    agent: Agent
    reason: str

    def describe(self) -> str:
        return f"{self.agent.describe()} (picked because {self.reason})"

    def work(self, assignment: Assignment) -> Answer:
        return self.agent.work(assignment)


def pick(choice: AgentChoice) -> Picked:
    # An address, or PROVIDER:NAME, means nothing to the others, which would send the code somewhere else.
    if not choice.interactive and (choice.base_url or ":" in (choice.model or "")):
        return Picked("builtin", open_agent(choice.model_copy(update={"name": "builtin"})), "its model is set")
    logged_out: list[Installed] = []
    makers_first = sorted(PROGRAMS.values(), key=lambda program: not (choice.model or "").startswith(program.models))
    for installed in filter(None, map(find, makers_first)):
        logged_in = installed.logged_in()
        if logged_in is False:
            logged_out.append(installed)
            continue
        reasons = ["it is installed and logged in" if logged_in else "it is installed"]
        reasons += [f"{other.program.title} is not logged in" for other in logged_out]
        return _picked(installed, choice, "; ".join(reasons))
    if logged_out:
        return _picked(logged_out[0], choice, "it is installed, though it reports no login")
    raise InputError("no_agent", _WAYS_ON)


def _picked(installed: Installed, choice: AgentChoice, reason: str) -> Picked:
    return Picked(installed.program.name, ProgramAgent(installed, choice), reason)
