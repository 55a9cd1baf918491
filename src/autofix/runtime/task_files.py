"""Turn an open task into the file that an agent reads, and take its result back."""

import json
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

from autofix.agents.results import check_result, read_result
from autofix.contracts.errors import InputError
from autofix.contracts.tasks import Answer, Task
from autofix.host import files
from autofix.host.scanner import register_secrets
from autofix.jobs.engine import answer_task
from autofix.jobs.events import TaskIssued
from autofix.jobs.spec import SETUP
from autofix.report.job_view import JobView
from autofix.runtime import prompts
from autofix.runtime.context import JobContext
from autofix.runtime.start import ATTACHMENTS
from autofix.runtime.workspace_script import write_test_script


def task_file(context: JobContext, issued: TaskIssued) -> Path:
    return context.workspace_folder(issued.key.slot) / "tasks" / f"{issued.task_id}.json"


def write_task_file(context: JobContext, view: JobView, issued: TaskIssued) -> Task:
    """Write the task's file. It holds this machine's paths, so the record keeps only what it is made from."""
    workspace = context.ready_workspace(view, issued.key.slot)
    task, path = _task_of(context, view, issued), task_file(context, issued)
    names = view.spec.report.attachments if view.spec.report and issued.kind != SETUP else ()
    attachments = [workspace.folder / ATTACHMENTS / name for name in names]
    for name, copy in zip(names, attachments, strict=True):
        if not copy.exists():
            files.write_atomically(copy, (context.job.folder / ATTACHMENTS / name).read_bytes())
    result = {"jobId": task.job_id, "taskId": task.task_id, "handoffNonce": task.handoff_nonce}
    instructions = prompts.render(
        "handout",
        kind=issued.kind,
        instructions=issued.instructions,
        workspace=workspace.path,
        project_root=workspace.project_root,
        plain_command=shlex.join(workspace.environment.test_command),
        test_command=write_test_script(workspace),
        is_launched=view.spec.agent is not None,
        attachments=attachments,
        result_file=task.expected_result_file,
        result=json.dumps(result | {"status": "done", "summary": "..."}),
    )
    task = task.model_copy(update={"instructions": instructions})
    files.write_atomically(path, task.model_dump_json(indent=2))
    return task


def complete(context: JobContext, kind: str | None, result_file: Path) -> dict[str, object]:
    """Record the result of an agent that works from outside, and return the reply that it gets."""
    view, result = context.read_view(), read_result(result_file)
    tasks = [] if view.state.cancelled else view.state.open_tasks
    if not tasks:
        raise InputError("stale_result", f"The job has no open task. Run `autofix next --job {context.job.id}`.")
    issued = next((task for task in tasks if task.task_id == result.task_id), tasks[0])
    answer = check_result(result, _task_of(context, view, issued))
    if kind not in (None, issued.kind, issued.key.stage):
        message = f"Task {issued.task_id} is not of the kind {kind!r}. Pass --stage {issued.kind}."
        raise InputError("wrong_stage", message)
    record_answer(context, issued.task_id, answer)
    return {"jobId": context.job.id, "taskId": issued.task_id, "stage": issued.kind, "accepted": True}


def record_answer(context: JobContext, task_id: str, answer: Answer, *, was_launched: bool = False) -> None:
    register_secrets(context.home, answer.summary, *answer.notes)
    answer_task(context.job, task_id, answer, was_launched=was_launched)


def _task_of(context: JobContext, view: JobView, issued: TaskIssued) -> Task:
    limit = timedelta(seconds=view.spec.settings.limits.job_seconds)
    return Task(
        job_id=context.job.id,
        task_id=issued.task_id,
        handoff_nonce=issued.nonce,
        kind=issued.kind,
        worktree_path=str(context.workspace_folder(issued.key.slot) / "tree"),
        expected_result_file=str(task_file(context, issued).with_suffix(".result.json")),
        deadline_at=view.deadline or datetime.now(UTC) + limit,
        instructions=issued.instructions,
        feedback=issued.feedback,
    )
