"""Turn an open task into the file that an agent reads, and take its result back."""

import json
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

from autofix.agents.results import check_result, read_result
from autofix.contracts.errors import InputError
from autofix.contracts.tasks import Answer, Task
from autofix.flows import prompts
from autofix.flows.bench import Bench
from autofix.flows.standing import Standing
from autofix.flows.start import ATTACHMENTS
from autofix.host import files
from autofix.host.scanner import register_secrets
from autofix.jobs.engine import answer_task
from autofix.jobs.events import TaskIssued


def task_file(bench: Bench, issued: TaskIssued) -> Path:
    return bench.workspace_folder(issued.key.slot) / "tasks" / f"{issued.task_id}.json"


def hand_out(bench: Bench, now: Standing, issued: TaskIssued) -> Task:
    """Write the task's file. It holds this machine's paths, so the record keeps only what it is made from."""
    workspace = bench.ready_workspace(now, issued.key.slot)
    task, path = _bare(bench, now, issued), task_file(bench, issued)
    names = now.spec.report.attachments if now.spec.report else ()
    attachments = [workspace.folder / ATTACHMENTS / name for name in names]
    for name, copy in zip(names, attachments, strict=True):
        if not copy.exists():
            files.write_atomically(copy, (bench.job.folder / ATTACHMENTS / name).read_bytes())
    result = {"jobId": task.job_id, "taskId": task.task_id, "handoffNonce": task.handoff_nonce}
    instructions = prompts.render(
        "handout",
        kind=issued.kind,
        instructions=issued.instructions,
        workspace=workspace.path,
        project_root=workspace.project_root,
        test_command=shlex.join(workspace.environment.test_command),
        attachments=attachments,
        result_file=task.expected_result_file,
        result=json.dumps(result | {"status": "done", "summary": "..."}),
    )
    task = task.model_copy(update={"instructions": instructions})
    files.write_atomically(path, task.model_dump_json(indent=2))
    return task


def complete(bench: Bench, kind: str | None, result_file: Path) -> TaskIssued:
    """Record the result of an agent that works from outside."""
    now, result = bench.now, read_result(result_file)
    tasks = [] if now.state.cancelled else now.state.open_tasks
    if not tasks:
        raise InputError("stale_result", f"The job has no open task. Run `autofix next --job {bench.job.id}`.")
    issued = next((task for task in tasks if task.task_id == result.task_id), tasks[0])
    answer = check_result(result, _bare(bench, now, issued))
    if kind not in (None, issued.kind, issued.key.stage):
        raise InputError(
            "wrong_stage", f"Task {issued.task_id} is not of the kind {kind!r}. Pass --stage {issued.kind}."
        )
    record_answer(bench, issued.task_id, answer)
    return issued


def record_answer(bench: Bench, task_id: str, answer: Answer) -> None:
    register_secrets(bench.home, answer.summary, *answer.notes)
    answer_task(bench.job, task_id, answer)


def _bare(bench: Bench, now: Standing, issued: TaskIssued) -> Task:
    limit = timedelta(seconds=now.spec.settings.limits.job_seconds)
    return Task(
        job_id=bench.job.id,
        task_id=issued.task_id,
        handoff_nonce=issued.nonce,
        kind=issued.kind,
        worktree_path=str(bench.workspace_folder(issued.key.slot) / "tree"),
        expected_result_file=str(task_file(bench, issued).with_suffix(".result.json")),
        deadline_at=now.deadline or datetime.now(UTC) + limit,
        instructions=issued.instructions,
        feedback=issued.feedback,
    )
