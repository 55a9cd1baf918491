"""Make and find jobs. Ids sort by time, so the list of folders is the only index."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from autofix.contracts.errors import InputError
from autofix.host import files
from autofix.host.home import Home
from autofix.jobs.folder import RECORD
from autofix.jobs.record import Job


def new_id() -> str:
    now = datetime.now(UTC)
    fraction = now.microsecond * 256 // 1_000_000
    return f"{now:%y%m%d-%H%M%S}-{fraction:02x}{secrets.token_hex(2)}"


@contextmanager
def new_job(home: Home, job_id: str | None = None) -> Iterator[Job]:
    """Create an empty job folder, and remove it again if the block fails."""
    job = Job(home.jobs / (job_id or new_id()))
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    job.folder.mkdir(mode=0o700, parents=True)
    try:
        with job.driving():  # or `clean` would take it for one that was killed before it began
            yield job
    except BaseException:
        files.remove(job.folder)
        raise


def all_jobs(home: Home) -> Iterator[Job]:
    """Yield every job, newest first."""
    for name in sorted(os.listdir(home.jobs) if home.jobs.is_dir() else (), reverse=True):  # noqa: PTH208 (no Path each)
        if not name.startswith(".") and (home.jobs / name / RECORD).is_file():
            yield Job(home.jobs / name)


def find_job(home: Home, job_id: str) -> Job:
    """Find a job by its id, or by an ending that only one id has."""
    if "/" not in job_id and os.path.isfile(home.jobs / job_id / RECORD):  # noqa: PTH113 (takes a name of any length)
        return Job(home.jobs / job_id)
    matches = [job for job in all_jobs(home) if job_id and job.id.endswith(job_id)]
    if len(matches) != 1:
        problem = f"{len(matches)} jobs end in" if matches else "There is no job"
        raise InputError("unknown_job", f"{problem} {job_id!r} in {home.root}. Run `autofix list` to see the jobs.")
    return matches[0]
