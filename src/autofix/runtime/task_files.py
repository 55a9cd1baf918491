"""Turn an open task into the file that an agent reads, and take its result back."""

import json
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

from autofix.agents.results import check_result, read_result
from autofix.contracts.errors import InputError
from autofix.contracts.tasks import COMMIT_KINDS, Answer, Task, TaskResult
from autofix.host import files
from autofix.host.home import Home
from autofix.host.scanner import register_secrets
from autofix.jobs.engine import answer_task
from autofix.jobs.events import TaskIssued
from autofix.jobs.spec import SETUP
from autofix.report.job_view import JobView
from autofix.runtime import prompts, team
from autofix.runtime.context import JobContext
from autofix.runtime.start import ATTACHMENTS
from autofix.runtime.workspace_script import can_take_out_fix, write_test_script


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
    agent = team.agent_for(view, issued.kind, issued.key.slot)
    for_person = agent is not None and agent.is_person
    instructions = prompts.render(
        "handout-person" if for_person else "handout",
        kind=issued.kind,
        for_builtin=agent is not None and agent.is_builtin,
        commit_kinds=COMMIT_KINDS,
        instructions=(for_person and issued.instructions_for_person) or issued.instructions,
        workspace=workspace.path,
        project_root=workspace.project_root,
        plain_command=shlex.join(workspace.environment.test_command),
        test_command=write_test_script(workspace),
        can_take_out_fix=can_take_out_fix(workspace),
        hand_in="" if view.spec.agent else _command_to_hand_in(context, task),
        attachments=attachments,
        result_file=task.expected_result_file,
        result=json.dumps(result | {"status": "done", "summary": "..."}),
    )
    task = task.model_copy(update={"instructions": instructions})
    files.write_atomically(path, task.model_dump_json(indent=2))
    return task


def complete(context: JobContext, task_id: str, answer: Answer) -> dict[str, object]:
    """Record the answer of an agent that works from outside, and return the reply that it gets."""
    view = context.read_view()
    task = _task_of(context, view, _open_task(context, view, task_id))
    result = TaskResult(job_id=task.job_id, task_id=task_id, handoff_nonce=task.handoff_nonce, **dict(answer))
    return _accept(context, task, result)


def complete_from_file(context: JobContext, kind: str | None, result_file: Path) -> dict[str, object]:
    """Do as `complete` does, with a result file. `kind` is the kind of task that the caller takes it for."""
    view, result = context.read_view(), read_result(result_file)
    issued = _open_task(context, view, result.task_id)
    if issued.task_id == result.task_id and kind not in (None, issued.kind, issued.key.stage):
        message = f"Task {issued.task_id} is not of the kind {kind!r}. Pass --stage {issued.kind}."
        raise InputError("wrong_stage", message)
    return _accept(context, _task_of(context, view, issued), result)


def _open_task(context: JobContext, view: JobView, task_id: str) -> TaskIssued:
    """Return the open task of this id, or else the oldest, against which the result will then be refused."""
    tasks = [] if view.state.cancelled else view.state.open_tasks
    if not tasks:
        raise InputError("stale_result", f"The job has no open task. Run `autofix next --job {context.job.id}`.")
    return next((task for task in tasks if task.task_id == task_id), tasks[0])


def _accept(context: JobContext, task: Task, result: TaskResult) -> dict[str, object]:
    record_answer(context, task.task_id, check_result(result, task))
    return {"jobId": context.job.id, "taskId": task.task_id, "stage": task.kind, "accepted": True}


def _command_to_hand_in(context: JobContext, task: Task) -> str:
    home = () if context.home == Home.locate() else ("--home", str(context.home.root))
    which = ("--job", task.job_id, "--task", task.task_id, *home)
    return (
        shlex.join(["autofix", "agent-complete", "--json", "--continue", *which, "--status", "done", "--summary"])
        + ' "..."'
    )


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
