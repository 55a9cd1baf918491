"""The user answers each task, in their own editor."""

import select
import shlex
import sys

from autofix.agents.base import Assignment
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.host import stop
from autofix.host.text import visible

_QUESTION = (
    "Press Enter when it is done; no result file is needed. Or type one of these and a reason:\n  "
    + ", ".join(status for status in AnswerStatus if status is not AnswerStatus.DONE)
    + "\n> "
)


class Human:
    def __init__(self, _: AgentChoice) -> None:
        if not sys.stdin.isatty():
            raise InputError(
                "no_terminal", "--agent human needs a terminal. Without one, use `autofix start` and `autofix next`."
            )

    def describe(self) -> str:
        return "human"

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
    while not select.select([sys.stdin], [], [], stop.POLL_SECONDS)[0]:
        stop.check()
        if assignment.seconds_left <= 0:
            raise EnvironmentFault("agent_timeout", "The task's deadline has passed. Allow more time with --timeout.")
    if line := sys.stdin.readline():
        return line
    raise EnvironmentFault(
        "no_answer", f"The input ended without an answer. Go on with `autofix resume --job {assignment.task.job_id}`."
    )
