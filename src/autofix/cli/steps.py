"""`next` and `agent-complete`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from autofix.cli.call import Call, JobOption
from autofix.cli.outcome import show
from autofix.cli.progress import showing_progress
from autofix.contracts.progress import Progress
from autofix.flows.bench import Bench
from autofix.flows.handout import complete
from autofix.flows.stepping import advance


def next_step(call: Call, job_id: JobOption = None) -> None:
    """Run one stage of a job, and say what it needs now."""
    job = call.job(job_id)
    with showing_progress() as progress:
        action = advance(Bench(call.home, job, progress))
    show(call, job, action)


def agent_complete(
    call: Call,
    result_file: Annotated[Path, Option(metavar="FILE", help="The task's result.")],
    stage: Annotated[str | None, Option(metavar="KIND", help="The task's kind, such as reproduce or repair.")] = None,
    job_id: JobOption = None,
) -> None:
    """Hand in the result of a task."""
    job = call.job(job_id)
    task = complete(Bench(call.home, job, Progress()), stage, result_file)
    answer = {"jobId": job.id, "taskId": task.task_id, "stage": task.kind, "accepted": True}
    call.answer(answer, f"Task {task.task_id} is in. Go on with `{call.command('next', job)}`.")
