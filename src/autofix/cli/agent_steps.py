"""The commands `next` and `agent-complete`, with which an outside agent runs a job."""

from pathlib import Path
from typing import Annotated

from typer import Option

from autofix.cli import answer_cache
from autofix.cli.context import CliContext, JobOption, json_of
from autofix.cli.progress import showing_progress
from autofix.cli.run_job import show
from autofix.contracts.actions import Action, AgentRequired, Completed
from autofix.runtime.context import JobContext
from autofix.runtime.next_action import advance
from autofix.runtime.task_files import complete


def next_step(cli: CliContext, job_id: JobOption = None) -> None:
    """Run one stage of a job, and say what it needs now."""
    job = cli.job(job_id)
    before = answer_cache.stamp(job.folder)
    with showing_progress() as progress:
        context = JobContext(cli.home, job, progress)
        action = advance(context)
    if not job.is_active():  # only an answer that changed nothing is cached
        deadline = context.read_view().deadline if isinstance(action, AgentRequired) else None
        until = deadline.timestamp() if deadline else float("inf")
        answer_cache.keep(job.folder, "next", before, json_of(action), until, _files_named(action))
    show(cli, job, action)


def agent_complete(
    cli: CliContext,
    result_file: Annotated[Path, Option(metavar="FILE", help="The JSON file with the task's result.")],
    stage: Annotated[str | None, Option(metavar="KIND", help="The task's kind, such as reproduce or repair.")] = None,
    job_id: JobOption = None,
) -> None:
    """Hand in the result of a task."""
    context = cli.open_job(job_id)
    reply, command = complete(context, stage, result_file), cli.command("next", context.job)
    cli.answer(reply, f"The result of task {reply['taskId']} is recorded. Next, run `{command}`.")


def _files_named(action: Action) -> list[Path]:
    if isinstance(action, AgentRequired):
        task_files = [Path(task.task_file) for task in action.open_tasks]
        return [*task_files, *(file.parent.with_name(part) for file in task_files for part in ("tree", "env"))]
    return [Path(action.proof_path)] if isinstance(action, Completed) else []
