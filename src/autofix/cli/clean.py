"""The command `clean`."""

from typing import Annotated

from typer import Option

from autofix.admin import cleaning
from autofix.cli.context import CliContext
from autofix.contracts.errors import InputError
from autofix.host.text import counted
from autofix.report.job_view import JobView
from autofix.runtime.cleaning import DAY


def clean(
    cli: CliContext,
    jobs: Annotated[
        int | None, Option(metavar="DAYS", min=0, help="Also remove jobs that ended DAYS or more days ago.")
    ] = None,
    job_id: Annotated[str | None, Option("--job", metavar="ID", help="Remove this job, and nothing else.")] = None,
    force: Annotated[bool, Option("--force", help="With --job: also remove a backup or undelivered fix.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would be removed.")] = False,
) -> None:
    """Free disk space by removing caches and the workspaces of finished jobs."""
    if job_id is None:
        found = cleaning.rebuildable(cli.home)
        found += cleaning.finished_jobs(cli.home, jobs * DAY) if jobs is not None else ()
    else:
        job = cli.job(job_id)
        loss = not (force or dry_run) and cleaning.unsaved_content(JobView.of(job))
        if loss and not cli.confirm(f"Job {job.id} holds {loss}. Remove it for good?"):
            raise InputError("would_lose_data", f"Job {job.id} holds {loss}. Pass --force to remove it anyway.")
        found = cleaning.folders_of(cli.home, job)
    sizes = {item: item.size for item in found}
    gone = [item for item in found if dry_run or item.remove()]
    freed, kinds = sum(sizes[item] for item in gone), [item.what for item in gone]
    what = ", ".join(counted(kinds.count(kind), kind) for kind in dict.fromkeys(kinds))
    verb = "Would remove" if dry_run else "Removed"
    text = f"{verb} {what}: {freed / 1e6:,.0f} MB." if gone else "Nothing to remove."
    cli.answer({"removed": [str(item.path) for item in gone], "bytes": freed, "dryRun": dry_run}, text)
