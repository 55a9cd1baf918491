"""The commands `next` and `agent-complete`, with which an outside agent runs a job."""

from pathlib import Path
from typing import Annotated

from typer import Option

from autofix.cli import answer_cache
from autofix.cli.context import CliContext, Continue, JobOption, NamedTests, json_of
from autofix.cli.progress import showing_progress
from autofix.contracts.actions import Action, AgentRequired, Completed
from autofix.contracts.errors import InputError
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.jobs.record import Job
from autofix.runtime.context import JobContext
from autofix.runtime.next_action import advance, advance_until_needed


def next_step(cli: CliContext, job_id: JobOption = None, run_on: Continue = False) -> None:
    """Run one stage of a job, and say what it needs now."""
    take_steps(cli, cli.job(job_id), run_on=run_on)


def agent_complete(
    cli: CliContext,
    job_id: JobOption = None,
    task: Annotated[str | None, Option(metavar="ID", help="The task's id.")] = None,
    status: Annotated[AnswerStatus | None, Option(help="How the task ended.")] = None,
    summary: Annotated[str, Option(metavar="TEXT", help="What was done, or why not.", show_default=False)] = "",
    tests: NamedTests = None,
    note: Annotated[list[str] | None, Option(metavar="TEXT", help="A fact about the project. Repeatable.")] = None,
    result_file: Annotated[Path | None, Option(metavar="FILE", help="Or a JSON file with all of these.")] = None,
    stage: Annotated[str | None, Option(metavar="KIND", help="With a file: the task's kind, to be checked.")] = None,
    run_on: Continue = False,
) -> None:
    """Hand in the result of a task."""
    from autofix.runtime.task_files import complete, complete_from_file  # imported late, so that `next` starts quickly

    context = cli.open_job(job_id)
    if result_file and not (task or status or summary or tests or note):
        reply = complete_from_file(context, stage, result_file)
    elif task and status and not result_file:
        answer = Answer(status=status, summary=summary, tests=tuple(tests or ()), notes=tuple(note or ()))
        reply = complete(context, task, answer)
    else:
        raise InputError(
            "usage", "Give the result either as --task ID --status STATUS --summary TEXT, or as --result-file."
        )
    if run_on:
        take_steps(cli, context.job, run_on=True)
    else:
        command = cli.command("next", context.job)
        cli.answer(reply, f"The result of task {reply['taskId']} is recorded. Next, run `{command}`.")


def take_steps(cli: CliContext, job: Job, *, run_on: bool) -> None:
    """Run one stage, or all until an agent or a person is needed, and show what the job needs then."""
    before = answer_cache.stamp(job.folder)
    with showing_progress() as progress:
        context = JobContext(cli.home, job, progress)
        action = advance_until_needed(context) if run_on else advance(context)
    if not job.is_active():  # only an answer that changed nothing is cached
        deadline = context.read_view().deadline if isinstance(action, AgentRequired) else None
        until = deadline.timestamp() if deadline else float("inf")
        answer_cache.keep(job.folder, "next", before, json_of(action), until, _files_named(action))
    if cli.as_json:
        cli.emit(action)
    else:
        from autofix.cli.run_job import show  # imported late, since it loads every flow

        show(cli, job, action)


def _files_named(action: Action) -> list[Path]:
    if isinstance(action, AgentRequired):
        task_files = [Path(task.task_file) for task in action.open_tasks]
        return [*task_files, *(file.parent.with_name(part) for file in task_files for part in ("tree", "env"))]
    return [Path(action.proof_path)] if isinstance(action, Completed) else []
