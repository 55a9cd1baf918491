"""Give a task to an installed program, through its driver or its own interface."""

import sys
from pathlib import Path
from pkgutil import resolve_name

from autofix.agents.base import Assignment, Needs
from autofix.agents.executables import runnable
from autofix.agents.programs import codex_sandbox, gemini_login, needs
from autofix.agents.programs.agent_run import AgentRun, ConversationLost
from autofix.agents.programs.catalog import PROGRAMS, any_acp
from autofix.agents.programs.hide_settings import names_in, settings_hidden
from autofix.agents.programs.installed import Installed, find
from autofix.agents.results import written_answer
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.host import files
from autofix.host.text import shorten

_SUMMARY_LIMIT = 4000


def open_known(choice: AgentChoice) -> "ProgramAgent":
    program = PROGRAMS[choice.name]
    if installed := find(program):
        return ProgramAgent(installed, choice)
    raise InputError(
        "agent_not_installed",
        f"{program.title} is not on PATH. Install it with `{program.install}`, or see `autofix agents` for the others.",
    )


def open_acp(choice: AgentChoice) -> "ProgramAgent":
    if not choice.command:
        raise InputError("no_agent_command", "--agent acp needs the agent's command. Pass --agent-command 'ARGV' too.")
    executable, *arguments = runnable(choice.command)
    program = any_acp(executable, f"ACP agent {Path(executable).name}", tuple(arguments))
    return ProgramAgent(Installed(program, Path(executable), version=None), choice)


class ProgramAgent:
    def __init__(self, installed: Installed, choice: AgentChoice) -> None:
        if choice.interactive and not sys.stdin.isatty():
            raise InputError("no_terminal", "--interactive needs a terminal. Run it in one, or leave the option out.")
        self._installed = installed
        self._choice = choice
        self._sandbox_note: str | None = None

    def describe(self) -> str:
        manner = "interactive" if self._choice.interactive else None
        return ", ".join(filter(None, (self._installed.title, self._choice.model, manner, self._sandbox_note)))

    def needs(self) -> Needs:
        program, path = self._installed.program, self._installed.path
        if program.name in PROGRAMS:
            return needs.of_program(program, path)
        return needs.of_command((str(path), *program.headless))

    def work(self, assignment: Assignment) -> Answer:
        program = self._installed.program
        run = AgentRun(program, self._installed.path, self._choice.model, assignment)
        run.check_budget()
        files.remove(Path(assignment.task.expected_result_file))  # a run that failed may have left one
        if not assignment.connectors:
            run.argv += needs.connectors_off(program)
            run.variables |= needs.variables_without_connectors(program)
        if program.name == "gemini" and not self._choice.interactive:
            gemini_login.name_method(run)
        links = codex_sandbox.refused_links(assignment.workspace) if program.name == "codex" else []
        unapplied = assignment.memory / "unapplied" / assignment.task.task_id
        hidden = (*program.hidden_settings, *links)
        try:
            with settings_hidden(assignment.workspace, hidden, assignment.memory / "shelf", unapplied):
                if program.name == "codex":
                    self._sandbox_note = codex_sandbox.confine(run)
                (_open_interface if self._choice.interactive else _drive)(run)
        finally:
            for name in names_in(unapplied):
                run.show(f"{name} is hidden from the agent, so its edit was not applied. It is kept in {unapplied}")
        summary = shorten(run.last_message, _SUMMARY_LIMIT)
        return written_answer(assignment.task) or Answer(status=AnswerStatus.DONE, summary=summary)


def _drive(run: AgentRun) -> None:
    drive = resolve_name(f"{__package__}.{run.program.driver}:drive")
    try:
        drive(run)
    except ConversationLost:
        run.show("The earlier conversation is gone; starting a new one")
        run.save_conversation(None)
        drive(run)


def _open_interface(run: AgentRun) -> None:
    """Open the agent's own interface on the task, and return when the user leaves it."""
    placeholders = {"prompt": run.short_prompt(), "prompt_file": run.prompt_file(), "results": run.results}
    argv = [*run.argv, *run.model_option, *(word.format(**placeholders) for word in run.program.interactive)]
    folder, seconds = run.assignment.workspace, run.assignment.seconds_left
    done = run.confinement.attach(argv, cwd=folder, timeout=seconds, env=run.variables)
    run.check_time(done)
    if not done.ok:
        raise run.failure(f"It exited with status {done.exit_code}.")
