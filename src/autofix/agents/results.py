"""Take in the result file that an agent wrote."""

import errno
import os
import stat
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from autofix.contracts.errors import InputError
from autofix.contracts.tasks import Answer, Task, TaskResult
from autofix.host.text import decoded, visible

RESULT_LIMIT = 1024 * 1024


def read_result(path: Path) -> TaskResult:
    try:
        return TaskResult.model_validate_json(decoded(_read_plain_file(path), str(path)))
    except ValidationError as error:
        problems = [": ".join([*map(str, problem["loc"]), problem["msg"]]) for problem in error.errors()[:5]]
        raise InputError(
            "invalid_result",
            f"{path} is not a valid result. {visible('; '.join(problems))[:600]}. "
            "Write one JSON object with jobId, taskId, handoffNonce, status and summary.",
        ) from None


def check_result(result: TaskResult, task: Task) -> Answer:
    """Return the result's answer, or raise InputError if it is late or for another task."""
    remedy = f"Answer task {task.task_id} with the jobId, taskId and handoffNonce in its task file."
    if result.job_id != task.job_id:
        raise InputError("foreign_result", f"The result is for job {result.job_id!r}, not {task.job_id}. {remedy}")
    if result.task_id != task.task_id:
        raise InputError("stale_result", f"The result is for task {result.task_id!r}, which is not open. {remedy}")
    if result.handoff_nonce != task.handoff_nonce:
        raise InputError("stale_result", f"The result's handoffNonce is not that of the open task. {remedy}")
    if datetime.now(UTC) > task.deadline_at:
        problem = f"Task {task.task_id} was due at {task.deadline_at:%Y-%m-%d %H:%M:%S %Z}."
        raise InputError("late_result", f"{problem} Run `autofix retry --job {task.job_id}` for a new one.")
    return Answer(status=result.status, summary=result.summary, tests=result.tests, notes=result.notes)


def written_answer(task: Task) -> Answer | None:
    """Return the answer in the task's result file, or None if the agent wrote none."""
    path = Path(task.expected_result_file)
    return check_result(read_result(path), task) if os.path.lexists(path) else None


def _read_plain_file(path: Path) -> bytes:
    """Read a regular file only. The agent owns this path: a link could show any file, and a FIFO would block."""
    not_plain = InputError("invalid_result", f"{path} is not a regular file. Write the result itself there.")
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise not_plain
            content = file.read(RESULT_LIMIT + 1)
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.EISDIR):
            raise not_plain from None
        message = f"Cannot read the result {path}: {error.strerror}. Check the path."
        raise InputError("unreadable_file", message) from None
    if len(content) > RESULT_LIMIT:
        raise InputError("file_too_large", f"{path} is over the 1 MiB limit for a result. Shorten its summary.")
    return content
