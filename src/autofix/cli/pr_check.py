"""`pr-check`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from autofix.cli.context import CliContext
from autofix.cli.options import SourceOptions
from autofix.cli.outcome import run_job
from autofix.cli.progress import Lines
from autofix.contracts.errors import Exit
from autofix.flows.pr_check import conclude, start
from autofix.forges.members import current_pipeline
from autofix.runtime.context import JobContext
from autofix.runtime.start import JobStarter


def pr_check(
    cli: CliContext,
    source: SourceOptions,
    output: Annotated[Path, Option(metavar="FOLDER", help="For the report, the proof and the summary.")] = Path(
        "autofix-report"
    ),
) -> int:
    """In GitHub Actions or GitLab CI: verify the job's pull request, and sum up."""
    pipeline = current_pipeline()
    job = start(JobStarter(cli.home, Lines()), pipeline, source.where)
    if (exit_code := run_job(cli, job)) is not Exit.INTERRUPTED:
        conclude(JobContext(cli.home, job, Lines()), pipeline, output)
    return exit_code
