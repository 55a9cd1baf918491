"""Define the built-in tools, whose docstrings the model reads, and carry out its calls once the guard allows them."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pydantic_ai
from pydantic import ValidationError
from pydantic_ai.profiles import InlineDefsJsonSchemaTransformer
from pydantic_ai.tools import ToolDefinition

from autofix.agents.builtin.guard import Guard
from autofix.agents.builtin.workspace import ToolError, WorkspaceAccess
from autofix.host import stop
from autofix.host.redact import redact, without_secrets
from autofix.host.text import plain, shorten, visible

OUTPUT_LIMIT = 16_000
_PAGE_LINES = 400
_LINE_LIMIT = 500
Arguments = dict[str, Any]


class WorkspaceTools(WorkspaceAccess):
    def all(self) -> list[Callable[..., str]]:
        reading: list[Callable[..., str]] = [self.list_files, self.search, self.read_file]
        return [*reading, self.edit_file, self.write_file, self.run_tests, self.run_command]

    def list_files(self, path: str = ".") -> str:
        """List the files in a folder and below it."""
        return _first(self.files(path), "Name a folder to see them.") or "No files."

    def search(self, pattern: str, path: str = ".") -> str:
        """Find the lines that match a POSIX extended regular expression, in a file or folder."""
        done = self._git("grep", "--untracked", "--no-color", "-nIE", "-e", pattern, "--", self.locate(path))
        found = _first(done.stdout.decode(errors="replace").split("\n")[:-1], "Narrow the search.")
        return found or (
            "No match." if pattern.isidentifier() else "No match. Try one word, such as a function's name."
        )

    def read_file(self, path: str, first_line: int = 1, line_count: int = _PAGE_LINES) -> str:
        """Show a part of a text file. Each line comes after its number and a tab, which are not in the file."""
        lines = self.read(path).replace("\r\n", "\n").removesuffix("\n").split("\n")
        start = max(first_line, 1)
        if start > len(lines):
            raise ToolError(f"{path} has only {len(lines)} lines.")
        numbered = [f"{number}\t{line}" for number, line in enumerate(lines[start - 1 :], start)]
        return _first(numbered, "Pass first_line to read on.", max(line_count, 1))

    def edit_file(self, path: str, old_text: str, new_text: str) -> str:
        """Replace a piece of a file. old_text must occur exactly once, with the file's own indentation."""
        text = self.read(path)
        piece = re.compile(r"\r?\n".join(map(re.escape, re.split(r"\r?\n", old_text))))
        found = list(piece.finditer(text)) if old_text else []
        if len(found) != 1:
            advice = "Include more of the lines around it." if found else "Read the file and copy the text exactly."
            raise ToolError(f"old_text occurs {len(found)} times in {path}. {advice}")
        if "\r\n" in (found[0][0] if "\n" in old_text else text):
            new_text = re.sub(r"\r?\n", "\r\n", new_text)
        self.write(path, text[: found[0].start()] + new_text + text[found[0].end() :])
        return f"Edited {path}."

    def write_file(self, path: str, content: str) -> str:
        """Create a file, or replace the whole of one."""
        self.write(path, content)
        return f"Wrote {path}."

    def run_tests(self, arguments: tuple[str, ...] = ()) -> str:
        """Run the project's test command in the project's folder, with further arguments such as a test file."""
        argv = [*self._assignment.test_command, *arguments]
        limits = self._assignment.limits
        seconds = limits.test_seconds if arguments else limits.suite_seconds
        return self._run_and_describe(argv, self._assignment.project_root, seconds)

    def run_command(self, command: str, seconds: int = 120) -> str:
        """Run a shell command at the top of the workspace. It has no network, and leaves no process behind."""
        return self._run_and_describe(["/bin/sh", "-c", command], self.root, seconds)

    def _run_and_describe(self, argv: Sequence[str], cwd: Path, seconds: float) -> str:
        done = self.run(argv, cwd, seconds)
        ending = f"Stopped after {done.seconds:.0f} seconds." if done.timed_out else f"Exit status {done.exit_code}."
        return f"{ending}\n{plain(done.output)}"


def _first(lines: Sequence[str], advice: str, count: int = _PAGE_LINES) -> str:
    shown: list[str] = []
    room = OUTPUT_LIMIT - 100
    for line in lines[:count]:
        short = line if len(line) <= _LINE_LIMIT else f"{line[:_LINE_LIMIT]} [line cut]"
        room -= len(short) + 1
        if room < 0:
            break
        shown.append(short)
    rest = len(lines) - len(shown)
    return "\n".join([*shown, f"[{rest} more lines. {advice}]"] if rest else shown)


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

        # Ollama drops a `$ref`, and the model would not learn the values that it stands for.
        schema = InlineDefsJsonSchemaTransformer(described.tool_def.parameters_json_schema).walk()
        return cls(replace(described.tool_def, parameters_json_schema=schema), run)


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
