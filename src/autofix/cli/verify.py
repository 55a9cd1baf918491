"""`verify`."""

from typing import Annotated

from typer import Option

from autofix.cli.call import Call
from autofix.cli.options import IssueFile, NamedTests, SourceOptions
from autofix.cli.outcome import run_job
from autofix.cli.progress import Lines
from autofix.flows.start import Starter, VerifyRequest, read_report


def verify(
    call: Call,
    source: SourceOptions,
    base: Annotated[str, Option(metavar="REV", help="The branch that the change is meant for.")],
    head: Annotated[str | None, Option(metavar="REV", help="The change. HEAD by default.")] = None,
    issue_file: IssueFile = None,
    tests: NamedTests = None,
) -> int:
    """Prove a branch that already exists: red without its fix, green with it, nothing else broken."""
    request = VerifyRequest(source.where, base, head, read_report(None, issue_file), tests or ())
    return run_job(call, Starter(call.home, Lines(), call.confirm).verify(request))
