"""The command `replay`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autofix.cli.context import CliContext
from autofix.cli.options import IssueFile, SourceOptions
from autofix.cli.run_job import job_starter, run_job
from autofix.flows.replay import ReplayRequest, start
from autofix.runtime.job_requests import read_report


def replay(
    cli: CliContext,
    source: SourceOptions,
    proof: Annotated[Path, Argument(help="A proof.json from anyone.")],
    base: Annotated[
        str | None, Option(metavar="REV", help="The branch that the change is meant for. The main one by default.")
    ] = None,
    head: Annotated[str | None, Option(metavar="REV", help="The commit to check. HEAD by default.")] = None,
    issue_file: IssueFile = None,
) -> int:
    """Run a proof's gates again in this clone, and compare. Nothing in the file is trusted or run."""
    request = ReplayRequest(source.project, proof, base, head, read_report(None, issue_file))
    return run_job(cli, start(job_starter(cli), request))
