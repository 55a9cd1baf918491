"""Keep an agent that drives a job from ending its turn while the job still waits for it."""

import re
from collections import deque
from pathlib import Path

from autofix.contracts.model import Model
from autofix.host.home import Home
from autofix.jobs.folder import RECORD
from autofix.jobs.record import Job
from autofix.report.job_view import JobView
from autofix.runtime import prompts

MOST_HOLDS = 3
"""How often in a row a stop is refused while the job does not move. After that the agent may stop."""
_NOTE = "holds"
_JOB_ID = rb"(\d{6}-\d{6}-[0-9a-f]{6})"
# Clients keep transcripts in formats of their own, so this looks only for our words, however they are quoted:
# a call of `next`, a task, or the whole answer of `start`. A job that a chat has only read about is not its job.
_DRIVES = re.compile(
    rb"(?:autofix next .{0,40}?--job|next\W.{0,80}?job_id|agent_required\W{1,12}jobId|blocked\W{1,12}jobId)\W{1,8}%b"
    % _JOB_ID
    + rb'|\{\\*"jobId\W{1,8}%b\\*"\}' % _JOB_ID
)


class StopRefusals(Model):
    place: str
    count: int


def reason_to_go_on(home: Home, transcript: Path) -> str | None:
    """Return what to tell the agent whose transcript this is, or None if it may stop."""
    job = _job_of(home, transcript)
    if not job:
        return None
    view = JobView.of(job)
    state = view.state
    if view.spec.agent or state.ended or state.approval or view.blocked():
        return None
    place = f"{state.position} {state.tasks_issued} {len(state.open_tasks)}"
    earlier = state.note(_NOTE, StopRefusals)
    count = earlier.count if earlier and earlier.place == place else 0
    if count >= MOST_HOLDS:
        return None
    job.note(_NOTE, StopRefusals(place=place, count=count + 1))
    return prompts.render("hold", job_id=job.id, task=state.open_tasks[0].kind if state.open_tasks else None)


def _job_of(home: Home, transcript: Path) -> Job | None:
    """Return the job that the transcript's agent drove last."""
    with transcript.open("rb") as lines:
        last = deque((found for line in lines for found in _DRIVES.finditer(line)), maxlen=1)
    folder = home.jobs / (last[0][1] or last[0][2]).decode() if last else None
    return Job(folder) if folder and (folder / RECORD).is_file() else None
