"""Let the user answer each task, in their own editor."""

import shlex
import sys

from autofix.agents.base import Assignment, Needs
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault, InputError, Stopped
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.host import stop, terminal
from autofix.host.text import visible

_QUESTION = (
    "Press Enter when it is done; no result file is needed. Or type one of these and a reason:\n  "
    + ", ".join(status for status in AnswerStatus if status is not AnswerStatus.DONE)
    + "\n> "
)


class Human:
    def __init__(self, _: AgentChoice) -> None:
        if not sys.stdin.isatty():
            message = "--agent human needs a terminal. Without one, use `autofix start` and `autofix next`."
            raise InputError("no_terminal", message)

    def describe(self) -> str:
        return "human"

    def needs(self) -> Needs:
        return Needs()

    def work(self, assignment: Assignment) -> Answer:
        _tell(f"\n{assignment.task.instructions.strip()}\n\n")
        _tell(f"Work in:   {assignment.project_root}\nRun tests: {shlex.join(assignment.test_command)}\n\n")
        while True:
            _tell(_QUESTION)
            word, _, reason = _read_line(assignment).strip().partition(" ")
            status = word.lower().rstrip(":").replace("-", "_") or AnswerStatus.DONE
            if status in tuple(AnswerStatus):
                return Answer(status=AnswerStatus(status), summary=reason.strip())
            _tell(f"{word!r} is none of the answers.\n")


def _tell(text: str) -> None:
    print(visible(text), end="", file=sys.stderr, flush=True)


def _read_line(assignment: Assignment) -> str:
    try:
        with stop.when(lambda: assignment.seconds_left <= 0):
            line = terminal.typed_line()
    except Stopped:
        stop.check()
        message = "The task's deadline has passed. Allow more time with --timeout."
        raise EnvironmentFault("agent_timeout", message) from None
    if line:
        return line
    message = f"The input ended without an answer. Go on with `autofix resume --job {assignment.task.job_id}`."
    raise EnvironmentFault("no_answer", message)
