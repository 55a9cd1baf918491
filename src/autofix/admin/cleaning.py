"""Choose what `autofix clean` removes."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autofix.contracts.actions import PublicationStatus
from autofix.contracts.errors import AutofixError, InputError
from autofix.contracts.sources import SourceKind
from autofix.host.home import Home
from autofix.jobs.catalog import all_jobs
from autofix.jobs.folder import RECORD
from autofix.jobs.record import Job
from autofix.report.job_view import JobView, readable_jobs
from autofix.runtime.cleaning import HOUR, Removable, finished_workspaces, idle_seconds, leftovers, unused_caches


def rebuildable(home: Home) -> list[Removable]:
    least_idle = HOUR if any(map(_is_being_worked_on, all_jobs(home))) else 0
    return [*unused_caches(home, 0, least_idle), *finished_workspaces(home, 0), *leftovers(home, 0)]


def finished_jobs(home: Home, older_than: float) -> Iterator[Removable]:
    for view in readable_jobs(home):  # a record that cannot be read may hold anything
        is_over = (view.state.ended or view.state.cancelled) and not view.job.is_active()
        if is_over and not unsaved_content(view) and time.time() - view.state.events[-1].at.timestamp() >= older_than:
            yield Removable("job", view.job.folder)


def folders_of(home: Home, job: Job) -> list[Removable]:
    if job.is_active():
        raise InputError("busy", f"Job {job.id} is running. Stop it with `autofix cancel --job {job.id}`.")
    places = [home.workspaces]
    with suppress(AutofixError):  # a damaged job can be removed too
        view = JobView.of(job)
        places += [Path(view.spec.workspaces)] if view.spec.workspaces else []
    workspaces = (place / job.id for place in places)
    return [*(Removable("workspace", path) for path in workspaces if path.is_dir()), Removable("job", job.folder)]


def unsaved_content(view: JobView) -> str | None:
    """Say what would be lost if the job were removed, or return None if nothing would."""
    if any(delivery.backup for delivery in view.deliveries):
        return "the backup of your files"
    if view.flow.only_checks or not view.state.tasks_issued:
        return None
    if view.state.has_unsaved_work:
        return "work that an agent has not handed in"
    is_remote, delivered = view.spec.origin.kind is SourceKind.REMOTE, view.delivered
    is_elsewhere = not is_remote or view.status().publication_status is PublicationStatus.PUBLISHED
    return None if delivered and delivered == view.delivery and is_elsewhere else "a change that was not delivered"


def _is_being_worked_on(job: Job) -> bool:
    """Say whether the job is active or has a recent open task. An outside agent holds no lock."""
    with suppress(AutofixError, FileNotFoundError):
        if idle_seconds(job.folder / RECORD) < HOUR and (state := job.state()).open_tasks and not state.cancelled:
            return True
    return job.is_active()
