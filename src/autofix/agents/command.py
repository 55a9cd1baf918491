"""Use any program as an agent, by running it in the workspace once for each task."""

from pathlib import Path

from autofix.agents.base import Assignment, Needs
from autofix.agents.executables import runnable
from autofix.agents.programs import needs
from autofix.agents.results import written_answer
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.host import files
from autofix.host.redact import redact
from autofix.host.text import plain, telling_lines


class CommandAgent:
    def __init__(self, choice: AgentChoice) -> None:
        if not choice.command:
            raise InputError("no_agent_command", "The command agent needs a program. Pass --agent-command 'ARGV'.")
        self._argv = runnable(choice.command)

    def describe(self) -> str:
        # Only file names: the proof is shown to others, and arguments may hold a key.
        return " ".join(["command", *(Path(word).name for word in self._argv[:2] if not word.startswith("-"))])

    def needs(self) -> Needs:
        return needs.of_command(self._argv)

    def work(self, assignment: Assignment) -> Answer:
        def show(line: bytes) -> None:
            if text := redact(plain(line.decode(errors="replace"))).strip():
                assignment.on_activity(text[:200])

        files.remove(Path(assignment.task.expected_result_file))  # a run that failed may have left one
        done = assignment.program.run(
            self._argv,
            cwd=assignment.workspace,
            timeout=assignment.seconds_left,
            env={"AUTOFIX_TASK_FILE": str(assignment.task_file)},
            stdin=assignment.task.instructions.encode(errors="replace"),
            on_line=show,
        )
        if done.ok:
            return written_answer(assignment.task) or Answer(status=AnswerStatus.DONE, summary="")
        said = telling_lines(redact(done.output))
        said = f"It said:\n{said}\n" if said else "It printed nothing. "
        if done.timed_out:
            raise EnvironmentFault(
                "agent_timeout",
                f"The agent command was stopped at the task's deadline. {said}Allow it more time with --timeout.",
            )
        raise EnvironmentFault(
            "agent_failed",
            f"The agent command exited with status {done.exit_code}. {said}"
            "Correct that; if it lacks a file, variable or port of yours, list that under agent_access in your config. "
            f"Then run `autofix resume --job {assignment.task.job_id}`.",
        )
