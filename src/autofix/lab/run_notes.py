"""Read what `watching` notes about runs in a job's folder. This imports little, so that `status` starts quickly."""

import time
from contextlib import suppress
from pathlib import Path

RUNNING, UNFINISHED_LOG = "running", "logs/unfinished.log"
_STALE_SECONDS = 10  # a process that was killed leaves its notes behind


def running_in(job_folder: Path) -> list[str]:
    """Describe each run that any process has going for this job."""
    lines = []
    for note in (job_folder / RUNNING).glob("[!.]*"):
        with suppress(OSError):
            if time.time() - note.stat().st_mtime < _STALE_SECONDS:
                lines.append(note.read_text(encoding="utf-8"))
    return sorted(lines)


def unfinished_log(job_folder: Path) -> str | None:
    """Return the path of the file with the output of the job's stopped runs, if there were any."""
    log = job_folder / UNFINISHED_LOG
    return str(log) if log.exists() else None
