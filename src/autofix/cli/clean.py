"""`clean`."""

from typing import Annotated

from typer import Option

from autofix.admin import cleaning
from autofix.cli.context import CliContext
from autofix.contracts.errors import InputError
from autofix.host.text import counted
from autofix.report.job_view import JobView


def clean(
    cli: CliContext,
    jobs: Annotated[
        int | None, Option(metavar="DAYS", min=0, help="Also remove the jobs that ended at least so long ago.")
    ] = None,
    job_id: Annotated[str | None, Option("--job", metavar="ID", help="Remove this job, and nothing else.")] = None,
    force: Annotated[bool, Option("--force", help="With --job: even its backup or its undelivered fix.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Free disk space: caches, and the workspaces of jobs that are over."""
    if job_id is None:
        found = cleaning.rebuildable(cli.home)
        found += cleaning.finished_jobs(cli.home, jobs * cleaning.DAY) if jobs is not None else ()
    else:
        job = cli.job(job_id)
        loss = not (force or dry_run) and cleaning.only_here(JobView.of(job))
        if loss and not cli.confirm(f"Job {job.id} holds {loss}. Remove it for good?"):
            raise InputError("would_lose_data", f"Job {job.id} holds {loss}. Pass --force to remove it anyway.")
        found = cleaning.one_job(cli.home, job)
    sizes = {litter: litter.size for litter in found}
    gone = [litter for litter in found if dry_run or litter.remove()]
    freed, kinds = sum(sizes[litter] for litter in gone), [litter.what for litter in gone]
    what = ", ".join(counted(kinds.count(kind), kind) for kind in dict.fromkeys(kinds))
    text = (
        f"{'Would remove' if dry_run else 'Removed'} {what}: {freed / 1e6:,.0f} MB." if gone else "Nothing to remove."
    )
    cli.answer({"removed": [str(litter.path) for litter in gone], "bytes": freed, "dryRun": dry_run}, text)
