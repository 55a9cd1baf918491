"""Let the user answer each task, in their own editor."""

import sys

from autofix.agents.base import Assignment, Needs
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault, InputError, Stopped
from autofix.contracts.tasks import COMMIT_KINDS, LONGEST_SUBJECT, Answer, AnswerStatus
from autofix.host import stop, terminal
from autofix.host.text import visible


class Human:
    def __init__(self, _: AgentChoice) -> None:
        if not sys.stdin.isatty():
            message = "--agent human needs a terminal. Without one, use `autofix start` and `autofix next`."
            raise InputError("no_terminal", message)
        self._commit_message = ""

    def describe(self) -> str:
        return "human"

    def needs(self) -> Needs:
        return Needs()

    def work(self, assignment: Assignment) -> Answer:
        _tell(f"\n{assignment.task.instructions.strip()}\n\n")
        answer = _ask_for_answer(assignment)
        if answer.status is AnswerStatus.DONE and not answer.summary and assignment.task.kind in COMMIT_KINDS:
            self._commit_message = _ask_for_commit_message(assignment, self._commit_message)
            return Answer(status=AnswerStatus.DONE, summary=self._commit_message)
        return answer


def _ask_for_answer(assignment: Assignment) -> Answer:
    while True:
        _tell("Press Enter when it is done: ")
        word, _, reason = _read_line(assignment).strip().partition(" ")
        status = word.lower().rstrip(":").replace("-", "_") or AnswerStatus.DONE
        if status in tuple(AnswerStatus):
            return Answer(status=AnswerStatus(status), summary=reason.strip())
        _tell(f"{word!r} is none of the answers above.\n")


def _ask_for_commit_message(assignment: Assignment, earlier: str) -> str:
    """Ask for a subject and a body. Enter keeps `earlier`, the message of an attempt that came back."""
    default = f'keeps "{earlier.splitlines()[0]}"' if earlier else "takes the report's title"
    _tell(f"Commit subject (Enter {default}): ")
    while len(subject := _read_line(assignment).strip()) > LONGEST_SUBJECT:
        _tell(f"That has {len(subject)} characters. Give a subject of at most {LONGEST_SUBJECT}: ")
    if not subject:
        return earlier
    _tell("What was the cause, and what did you change? A pull request shows this too. End with an empty line.\n")
    body = "\n".join(iter(lambda: _read_line(assignment).rstrip(), ""))
    return f"{subject}\n\n{body}".strip()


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
