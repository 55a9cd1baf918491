"""Run the tool loop: ask the model and carry out its calls until it finishes."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.settings import ModelSettings

from autofix.agents.base import Assignment
from autofix.agents.builtin import history
from autofix.agents.builtin.budget import BudgetedModel
from autofix.agents.builtin.endpoint import MORE_CONTEXT, PromptTooLong, ToolsRefused
from autofix.agents.builtin.prompts import render
from autofix.agents.builtin.tools import Arguments, Tool, Toolbox, sendable
from autofix.agents.builtin.transcript import Transcript
from autofix.agents.builtin.workspace import ToolError, WorkspaceAccess
from autofix.contracts.tasks import Answer, AnswerStatus

GUIDES = ("AGENTS.md", "CONTRIBUTING.md", "CONTRIBUTING.rst", "CONTRIBUTING", ".github/CONTRIBUTING.md")
GUIDE_LIMIT = 12_000
REPEATS_BEFORE_WARNING = 3
REPEATS_BEFORE_STOP = 5
# More than this makes each step expensive, and helps few models.
_MOST_CONTEXT_TOKENS = 100_000
# A task of more characters holds a long log or report, which can lose its middle. A shorter one is needed whole.
_LONG_TASK = 20_000
# With less than this beside the task, the model could not see one call with its result.
_LEAST_WORKING_TOKENS = 500
_EDITS = ("edit_file", "write_file")
_NAMED_TOOL = re.compile(r'"name": ?"([\w-]{1,64})"')
_REMINDERS_OF_FORM = 3
_FILES_SHOWN = 30
_NOISE = re.compile(r"(?<!\d)\d+\.\d+ ?m?s\b|0x[0-9a-f]+")


class ToolLoop:
    def __init__(self, assignment: Assignment, model: BudgetedModel, toolbox: Toolbox, transcript: Transcript) -> None:
        self._assignment = assignment
        self._model = model
        self._toolbox = toolbox
        self._transcript = transcript
        self._finish = Tool.of(self.finish)
        self._tools = [*toolbox.definitions, self._finish.definition]
        self._context_tokens = model.context_tokens()
        context = self._context_tokens or _MOST_CONTEXT_TOKENS
        self._system = ModelRequest([SystemPromptPart(_system_prompt(assignment, min(context // 4, GUIDE_LIMIT)))])
        in_every_prompt = history.tokens_in([self._system]) + history.tokens_in_tools(self._tools)
        self._room = context * 3 // 4 - in_every_prompt
        """The conversation may have this many tokens. A quarter of the context is left for the answer."""
        self._token_budget = min(self._room, _MOST_CONTEXT_TOKENS)
        self._seen: Counter[tuple[str, str, str]] = Counter()
        self._answer: Answer | None = None

    def run(self) -> Answer:
        """Return the model's answer. Raise ToolsRefused if the endpoint takes no tools, or the model calls none."""
        self._begin()
        reminders = 0
        while self._answer is None:
            response = self._ask()
            if response.tool_calls:
                reminders = 0
                for call in response.tool_calls:
                    self._reply(call, "Not run: the task is over." if self._answer else self._carry_out(call))
                continue
            # A small model may write a call in a form that its server passes on as text.
            is_miswritten = any(tool.name in _NAMED_TOOL.findall(response.text or "") for tool in self._tools)
            if reminders < (_REMINDERS_OF_FORM if is_miswritten else 1):
                reminders += 1
                self._say(render("miswritten" if is_miswritten else "nudge"))
            elif not any(isinstance(turn, ModelResponse) and turn.tool_calls for turn in self._transcript.conversation):
                raise ToolsRefused("model_without_tools", "The model calls no tools. Set agent.mode to guided.")
            elif is_miswritten:
                return Answer(status=AnswerStatus.GAVE_UP, summary="The model kept writing its tool calls as text.")
            else:
                return Answer(status=AnswerStatus.DONE, summary=response.text or "")
        return self._answer

    def finish(
        self, status: AnswerStatus, summary: str, tests: tuple[str, ...] = (), notes: tuple[str, ...] = ()
    ) -> str:
        """End the task.

        Args:
            status: `done`, or the honest reason why the task cannot be done.
            summary: What you did or found; for `needs_info`, your question.
            tests: Only if tests that were there before already fail because of this bug: their ids.
            notes: Only if you learned something lasting about the project: a title, a new line, and the fact.
        """
        self._answer = Answer(status=status, summary=summary, tests=tests, notes=tuple(notes))
        return "The task is over."

    def _begin(self) -> None:
        for call in history.unanswered_calls(self._transcript.conversation):
            self._reply(call, "This call was interrupted. It may or may not have had its effect.")
        if self._transcript.task_start is None:
            task = sendable(self._assignment.task.instructions, max(self._token_budget * 2, _LONG_TASK))
            task = f"{task}\n\n{_overview(self._assignment)}"
            self._require_room([ModelRequest.user_text_prompt(task)], spare=_LEAST_WORKING_TOKENS)
            self._say(task)
        elif self._transcript.task_start < len(self._transcript.conversation) - 1:
            self._say(render("resume"))

    def _ask(self) -> ModelResponse:
        start = self._transcript.task_start or 0
        while True:
            messages = history.fit(self._transcript.conversation, start, self._token_budget)
            self._require_room(messages)
            prompt = history.joined([self._system, *messages])
            try:
                response = self._model.ask(prompt, ModelSettings(cache=True), self._tools)
            except PromptTooLong:
                self._token_budget = history.tokens_in(messages) // 2
                if history.fit(self._transcript.conversation, start, self._token_budget) == messages:
                    raise
            else:
                self._transcript.add(response)
                return response

    def _require_room(self, messages: Sequence[ModelMessage], spare: int = 0) -> None:
        """Refuse a prompt that does not fit, since some servers would drop the task from it and say nothing."""
        if self._context_tokens and history.tokens_in(messages) + spare > self._room:
            problem = f"The model's context of {self._context_tokens:,} tokens is too small for this task."
            raise PromptTooLong("model_context", f"{problem} {MORE_CONTEXT}")

    def _carry_out(self, call: ToolCallPart) -> str:
        try:
            arguments = _arguments_of(call)
            if call.tool_name == self._finish.definition.name:
                return self._finish.run(arguments)
            output, worked = self._toolbox.call(call.tool_name, arguments), True
        except ToolError as error:
            output, worked = f"Error: {sendable(str(error))}", False
        repeats = self._count(call, output, worked)
        if repeats >= REPEATS_BEFORE_STOP:
            summary = f"The model was stopped: it made the same {call.tool_name} call {repeats} times to no effect."
            self._answer = Answer(status=AnswerStatus.GAVE_UP, summary=summary)
        return output if repeats < REPEATS_BEFORE_WARNING else f"{output}\n\n{render('repeating')}"

    def _count(self, call: ToolCallPart, output: str, worked: bool) -> int:
        """Count how often this call has had this result. A new edit resets the count, so tests may be run again."""
        step = (call.tool_name, call.args_as_json_str(), _NOISE.sub("", output))
        if worked and call.tool_name in _EDITS and step not in self._seen:
            self._seen = Counter({old: count for old, count in self._seen.items() if old[0] in _EDITS})
        self._seen[step] += 1
        return self._seen[step]

    def _say(self, text: str) -> None:
        self._transcript.add(ModelRequest.user_text_prompt(text))

    def _reply(self, call: ToolCallPart, output: str) -> None:
        self._transcript.add(ModelRequest([ToolReturnPart(call.tool_name, output, call.tool_call_id)]))


def _arguments_of(call: ToolCallPart) -> Arguments:
    try:
        return call.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):
        raise ToolError("The arguments are not a JSON object. If they were cut off, send less at once.") from None


def _overview(assignment: Assignment) -> str:
    """List the outermost files. A small model would guess their names, and any other spends a step on asking."""
    paths = sorted(WorkspaceAccess(assignment).files(), key=lambda path: (path.startswith("."), path.count("/")))
    return sendable(render("files", paths=sorted(paths[:_FILES_SHOWN]), more=len(paths[_FILES_SHOWN:])))


def _system_prompt(assignment: Assignment, guide_limit: int) -> str:
    project = assignment.project_root.relative_to(assignment.workspace)
    guide_name = guide = ""
    for name in (str(folder / name) for name in GUIDES for folder in (project, Path())):
        with suppress(ToolError, OSError):
            guide_name, guide = name, WorkspaceAccess(assignment).read(name)
            break
    if guide.strip()[:200] in assignment.task.instructions:  # a task quotes AGENTS.md itself
        guide = ""
    return render("system", project=str(project), guide_name=guide_name, guide=sendable(guide, guide_limit))
