"""The command `pr-check`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from autofix.cli.context import CliContext
from autofix.cli.options import SourceOptions
from autofix.cli.progress import PlainProgress
from autofix.cli.run_job import run_job
from autofix.contracts.errors import Exit
from autofix.flows.pr_check import conclude, start
from autofix.forges.members import current_pipeline
from autofix.runtime.context import JobContext
from autofix.runtime.start import JobStarter


def pr_check(
    cli: CliContext,
    source: SourceOptions,
    output: Annotated[Path, Option(metavar="FOLDER", help="Write the report, proof and summary here.")] = Path(
        "autofix-report"
    ),
) -> int:
    """Verify a pull request from inside GitHub Actions or GitLab CI, and post a summary."""
    pipeline = current_pipeline()
    job = start(JobStarter(cli.home, PlainProgress()), pipeline, source.project)
    if (exit_code := run_job(cli, job)) is not Exit.INTERRUPTED:
        conclude(JobContext(cli.home, job, PlainProgress()), pipeline, output)
    return exit_code
