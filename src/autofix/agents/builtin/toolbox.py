"""Carry out a model's tool call: check it, ask the guard, run it, and make the output fit to send."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pydantic_ai
from pydantic import ValidationError
from pydantic_ai.tools import ToolDefinition

from autofix.agents.builtin.guard import Guard
from autofix.agents.builtin.tools import OUTPUT_LIMIT
from autofix.agents.builtin.workspace import ToolError
from autofix.host import stop
from autofix.host.redact import redact, without_secrets
from autofix.host.text import shorten, visible

Arguments = dict[str, Any]


@dataclass(frozen=True)
class Tool:
    definition: ToolDefinition
    run: Callable[[Arguments], str]

    @classmethod
    def of(cls, function: Callable[..., str]) -> "Tool":
        described = pydantic_ai.Tool[None](function, takes_ctx=False)

        def run(arguments: Arguments) -> str:
            try:
                valid = described.function_schema.validator.validate_python(arguments)
            except ValidationError as error:
                problems = (": ".join([*map(str, problem["loc"]), problem["msg"]]) for problem in error.errors())
                raise ToolError(f"Bad arguments. {'; '.join(problems)}.") from None
            return function(**valid)

        return cls(described.tool_def, run)


class Toolbox:
    def __init__(self, tools: Iterable[Tool], guard: Guard, on_activity: Callable[[str], None]) -> None:
        self._tools = {tool.definition.name: tool for tool in tools}
        self._guard = guard
        self._on_activity = on_activity
        self.definitions = [tool.definition for tool in self._tools.values()]

    def call(self, name: str, arguments: Arguments) -> str:
        """Run the tool and return its output, or raise ToolError."""
        stop.check()
        if name not in self._tools:
            raise ToolError(f"There is no tool {name}. Use one of: {', '.join(self._tools)}.")
        self._on_activity(_caption(name, arguments))
        self._guard.check(name, arguments)
        try:
            return sendable(self._tools[name].run(arguments))
        except (OSError, ValueError) as error:  # a path that is too long, a NUL in a command, and their like
            raise ToolError(str(error)) from None


def sendable(text: str, limit: int = OUTPUT_LIMIT) -> str:
    return shorten(without_secrets(text), limit).encode(errors="replace").decode()


def _caption(name: str, arguments: Arguments) -> str:
    subject = next((arguments[key] for key in ("command", "pattern", "path", "arguments") if key in arguments), "")
    words = " ".join(map(str, subject)) if isinstance(subject, list) else str(subject)
    return visible(" ".join(redact(f"{name.replace('_', ' ')} {words}").split()))[:120]
