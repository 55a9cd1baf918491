"""Track one run of an agent's program on one task. Every driver reports here, and the limits are enforced here."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from autofix.agents.base import Assignment
from autofix.agents.programs.catalog import Program
from autofix.agents.programs.needs import fixed_arguments
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.model import Model
from autofix.contracts.tasks import Usage
from autofix.host import files
from autofix.host.process import ProcessResult
from autofix.host.redact import redact
from autofix.host.text import counted, plain, telling_lines

Event = dict[str, Any]
_RECORD_LIMIT = 256 * 1024 * 1024
_NO_QUOTA = re.compile(
    r"quota|credit balance|(out of|insufficient|no more) (\w+ )?(credits|usage|funds)|(usage|rate|spend\w{0,9}).?limit"
    r"|(hit|reached) your .{0,30}limit|resource.exhausted|too many requests|payment required|\b(402|429)\b(?![-./:]\w)",
    re.IGNORECASE,
)
_NO_LOGIN = re.compile(
    r"not (logged|signed) in|(log|sign) ?in again|run .{0,12}login|unauthori[sz]ed|authenticat|\b401\b(?![-./:]\w)"
    r"|(invalid|incorrect|missing|no) .{0,30}api.?key|api.?key .{0,30}(missing|not valid|not set)",
    re.IGNORECASE,
)


class ConversationLost(Exception):
    """The agent no longer has the conversation that it was asked to continue."""


class SavedConversation(Model):
    id: str | None = None
    cost_usd: float = 0.0
    """This much is already counted, for an agent that reports only a conversation's running total."""


class AgentRun:
    def __init__(self, program: Program, path: Path, model: str | None, assignment: Assignment) -> None:
        self.program = program
        self.model = model
        self.model_option = [f"--model={model}"] if model else []
        self.assignment = assignment
        self.confinement = assignment.program
        self.variables = {**program.variables, "AUTOFIX_TASK_FILE": str(assignment.task_file)}
        self.results = Path(assignment.task.expected_result_file).parent
        """This folder is outside the workspace, and the agent can write to it."""
        self.argv = [str(path), *(word.format(results=self.results) for word in fixed_arguments(program))]
        self.last_message = ""
        self.used = Usage()
        self._steps = 0
        self._conversation_file = assignment.memory / f"{program.name}-conversation.json"

    def read_conversation(self) -> SavedConversation:
        file = self._conversation_file
        return SavedConversation.model_validate_json(file.read_bytes()) if file.exists() else SavedConversation()

    def save_conversation(self, session: str | None, cost_usd: float = 0.0) -> None:
        conversation = SavedConversation(id=session, cost_usd=cost_usd)
        files.write_atomically(self._conversation_file, conversation.model_dump_json())

    def prompt_file(self) -> Path:
        path = self.results / "instructions.md"
        files.write_atomically(path, self.assignment.task.instructions)
        return path

    def short_prompt(self) -> str:
        """Return a prompt that points to the instructions. Arguments are limited in size and visible to all users."""
        return f"Read {self.prompt_file()} and do the task that it sets."

    def read_if_written(self, path: Path) -> bytes:
        """Return the content of a file that the program may have written, or no bytes if it did not."""
        plain_file = path.is_file() and not path.is_symlink()
        return files.read_limited(path, _RECORD_LIMIT, "an agent's record") if plain_file else b""

    def execute(
        self,
        arguments: Sequence[str],
        on_line: Callable[[bytes], None],
        env: Mapping[str, str] | None = None,
        prompt: str = "",
    ) -> ProcessResult:
        """Run the program to its end, with the prompt on stdin. By default that is the task's instructions."""
        done = self.confinement.run(
            [*self.argv, *arguments],
            cwd=self.assignment.workspace,
            timeout=self.assignment.seconds_left,
            env={**self.variables, **(env or {})},
            stdin=(prompt or self.assignment.task.instructions).encode(errors="replace"),
            on_line=on_line,
        )
        self.check_time(done)
        return done

    def show(self, text: str) -> None:
        """Write the text to the transcript, and show its first line to the user."""
        if text := redact(plain(text)).strip().replace(f"{self.assignment.workspace}/", ""):
            self.assignment.memory.mkdir(parents=True, exist_ok=True)
            with (self.assignment.memory / f"{self.program.name}.log").open("a", encoding="utf-8") as transcript:
                print(text, file=transcript)
            self.assignment.on_activity(text.splitlines()[0][:200])

    def say(self, text: str) -> None:
        if text.strip():
            self.last_message = redact(text.strip())
            self.show(text)

    def step(self) -> None:
        """Count a step that is about to begin. Limits are checked here, so that finished work is never thrown away."""
        self.check_budget()
        self._steps += 1
        if self._steps > self.assignment.limits.agent_steps:
            raise self.out_of_steps()

    def spend(self, amount: Usage) -> None:
        if amount.input_tokens or amount.output_tokens or amount.cost_usd:
            self.used += amount
            self.assignment.on_usage(amount)

    def spend_beyond(self, counted: Usage, total: Usage) -> None:
        """Count what a total holds beyond the part of it that is already counted."""
        read = max(total.input_tokens - counted.input_tokens, 0)
        cached = min(max(total.cached_tokens - counted.cached_tokens, 0), read)
        written = max(total.output_tokens - counted.output_tokens, 0)
        cost = None if total.cost_usd is None else max(total.cost_usd - (counted.cost_usd or 0), 0)
        self.spend(Usage(input_tokens=read, cached_tokens=cached, output_tokens=written, cost_usd=cost))

    @property
    def dollars_left(self) -> float:
        return self.assignment.limits.max_cost - ((self.assignment.spent + self.used).cost_usd or 0)

    def check_budget(self) -> None:
        limits, spent = self.assignment.limits, self.assignment.spent + self.used
        if self.dollars_left <= 0:
            raise self.over_budget()
        if spent.counted_tokens >= limits.agent_tokens:
            raise EnvironmentFault(
                "token_limit",
                f"The job has used its {limits.agent_tokens:,} tokens. Raise limits.agent_tokens in your settings.",
            )

    def over_budget(self) -> EnvironmentFault:
        limit = self.assignment.limits.max_cost
        return EnvironmentFault("cost_limit", f"The job has spent its ${limit:.2f}. Allow more with --max-cost.")

    def out_of_steps(self) -> EnvironmentFault:
        steps = counted(self.assignment.limits.agent_steps, "step")
        problem = f"{self.program.title} did not finish in {steps} (limits.agent_steps)."
        return EnvironmentFault("step_limit", f"{problem} Resume the job to allow as many again.")

    def check_time(self, done: ProcessResult) -> None:
        if done.timed_out:
            raise EnvironmentFault(
                "agent_timeout",
                f"{self.program.title} was stopped at the task's deadline. Allow it more time with --timeout.",
            )

    def failure(self, error_text: str | bytes) -> EnvironmentFault:
        """Classify the program's own error. Never pass a command's output: a test may also print 401."""
        text = error_text if isinstance(error_text, str) else error_text.decode(errors="replace")
        title, said = self.program.title, telling_lines(redact(text))
        said = f"It said:\n{said}\n" if said else "It gave no reason. "
        resume = f"then run `autofix resume --job {self.assignment.task.job_id}`."
        if _NO_QUOTA.search(text):
            remedy = f"Wait for the limit to reset or raise it, {resume}"
            return EnvironmentFault("out_of_quota", f"{title} is out of quota. {said}{remedy}")
        if _NO_LOGIN.search(text):
            return EnvironmentFault("not_logged_in", f"{title} is not logged in. {said}{self.program.log_in}, {resume}")
        return EnvironmentFault("agent_failed", f"{title} failed. {said}Correct that, {resume}")


def describe_call(tool: str, arguments: object) -> str:
    """Describe a tool call by its command, or by the tool and what it acts on."""
    fields = arguments if isinstance(arguments, dict) else {}
    if isinstance(command := fields.get("command"), str):
        return f"$ {command}"
    subject = next((fields[key] for key in ("file_path", "pattern", "path", "url", "description") if key in fields), "")
    return tool if str(subject) in tool else f"{tool} {subject}"
