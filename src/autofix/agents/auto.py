"""Pick an agent for a user who has named none."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from autofix.agents import open_agent
from autofix.agents.base import Agent, Assignment, Needs
from autofix.agents.programs.agent import ProgramAgent
from autofix.agents.programs.catalog import PROGRAMS, Program
from autofix.agents.programs.installed import Installed, find
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError
from autofix.contracts.tasks import Answer
from autofix.host import stop

_NO_AGENT = f"""No coding agent is installed, and no model is set. Do one of these:
  - Install an agent ({", ".join(PROGRAMS)}); `autofix agents` says how.
  - Use the built-in agent: pass --model PROVIDER:NAME with the provider's key set, or --model NAME --base-url URL.
  - Run any program: --agent-command 'ARGV', with --agent acp if it speaks ACP.
  - Write the test and the fix yourself: --agent human."""


@dataclass(frozen=True)
class ProgramStatus:
    program: Program
    installed: Installed | None
    logged_in: bool | None


@dataclass(frozen=True)
class PickedAgent:
    agent: Agent
    reason: str

    def describe(self) -> str:
        return f"{self.agent.describe()} (picked because {self.reason})"

    def needs(self) -> Needs:
        return self.agent.needs()

    def work(self, assignment: Assignment) -> Answer:
        return self.agent.work(assignment)


def pick(choice: AgentChoice) -> PickedAgent:
    if choice.is_builtin:
        return PickedAgent(open_agent(choice.model_copy(update={"name": "builtin"})), "its model is set")
    makers_first = sorted(PROGRAMS.values(), key=lambda program: not (choice.model or "").startswith(program.models))
    if not (found := best(map(_look_for, makers_first))):
        raise InputError("no_agent", _NO_AGENT)
    installed, reason = found
    return PickedAgent(ProgramAgent(installed, choice), reason)


def find_programs() -> list[ProgramStatus]:
    return stop.in_parallel(*(partial(_look_for, program) for program in PROGRAMS.values()))


def best(statuses: Iterable[ProgramStatus]) -> tuple[Installed, str] | None:
    """Return the first installed agent that is not known to be logged out, and the reason for choosing it."""
    logged_out: list[Installed] = []
    for status in statuses:
        if status.installed and status.logged_in is False:
            logged_out.append(status.installed)
        elif status.installed:
            reasons = ["it is installed and logged in" if status.logged_in else "it is installed"]
            reasons += [f"{other.program.title} is not logged in" for other in logged_out]
            return status.installed, "; ".join(reasons)
    return (logged_out[0], "it is installed, though it reports no login") if logged_out else None


def _look_for(program: Program) -> ProgramStatus:
    installed = find(program)
    return ProgramStatus(program, installed, installed.logged_in() if installed else None)
