"""Run the built-in agent on any model that pydantic-ai can reach, with tools or in guided steps."""

from collections.abc import Iterator
from contextlib import ExitStack
from importlib.util import find_spec

from pydantic_ai.messages import ModelRequest
from pydantic_ai.settings import ModelSettings

from autofix.agents.base import Assignment, Needs
from autofix.agents.builtin.background import event_loop
from autofix.agents.builtin.budget import BudgetedModel, usage_of
from autofix.agents.builtin.conversation import ToolLoop
from autofix.agents.builtin.endpoint import Endpoint, PromptTooLong, ToolsRefused
from autofix.agents.builtin.guard import Guard
from autofix.agents.builtin.guided import GuidedSteps
from autofix.agents.builtin.providers import ModelAddress
from autofix.agents.builtin.tools import Tool, Toolbox, WorkspaceTools
from autofix.agents.builtin.transcript import Transcript
from autofix.agents.executables import runnable
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError
from autofix.contracts.tasks import Answer, AnswerStatus, Usage
from autofix.host.redact import without_secrets

_MOST_TOKENS = 4000


class BuiltinAgent:
    def __init__(self, choice: AgentChoice) -> None:
        self._choice = choice
        self._address = ModelAddress.of(choice)
        self._address.open()  # to refuse a missing key now
        self._guard = runnable(choice.tool_guard) if choice.tool_guard else None
        self._servers = {
            name: server.model_copy(update={"command": runnable(server.command)})
            for name, server in choice.mcp_servers.items()
        }
        if self._servers and not find_spec("mcp"):
            raise InputError("extra_missing", "MCP servers need an extra. Install autofix with [mcp].")

    def describe(self) -> str:
        return f"builtin {self._choice.model}"

    def needs(self) -> Needs:
        """Return what the tool guard and the MCP servers need. The model is asked from this process."""
        commands = [self._guard, *(server.command for server in self._servers.values())]
        keys = tuple(name for server in self._servers.values() for name in server.env)
        return Needs(commands=tuple(filter(None, commands)), keys=keys)

    def work(self, assignment: Assignment) -> Answer:
        mode = self._choice.mode
        transcript = Transcript(assignment.memory, assignment.task.task_id)
        guard = Guard(self._guard, assignment)
        with event_loop() as loop, ExitStack() as servers:
            model = BudgetedModel(Endpoint(self._address, loop), assignment)
            if mode == "tools" or (mode == "auto" and not transcript.guided):
                toolbox = Toolbox(self._tools(assignment, servers), guard, assignment.on_activity)
                try:
                    return ToolLoop(assignment, model, toolbox, transcript).run()
                except ToolsRefused:
                    if mode == "tools":
                        raise
                    assignment.on_activity("the model calls no tools: going on in guided steps")
                except PromptTooLong:
                    if mode == "tools" or transcript.task_start is not None:
                        raise
                    assignment.on_activity("the model's context is too small for tools: trying guided steps")
                    answer = GuidedSteps(assignment, model, guard, transcript).run()
                    if answer.status != AnswerStatus.DONE and not transcript.guided:  # they do not suit this task
                        raise
                    return answer
            return GuidedSteps(assignment, model, guard, transcript).run()

    def _tools(self, assignment: Assignment, servers: ExitStack) -> Iterator[Tool]:
        yield from map(Tool.of, WorkspaceTools(assignment).all())
        for name, server in self._servers.items():
            from autofix.agents.builtin.mcp_tools import server_tools

            yield from servers.enter_context(server_tools(name, server, assignment))


def complete(choice: AgentChoice, prompt: str) -> tuple[str, Usage]:
    """Return the model's answer, without tools, and its usage, or raise InputError or EnvironmentFault."""
    with event_loop() as loop:
        question = ModelRequest.user_text_prompt(without_secrets(prompt))
        response = Endpoint(ModelAddress.of(choice), loop).ask([question], ModelSettings(max_tokens=_MOST_TOKENS))
    return response.text or "", usage_of([question], response)
