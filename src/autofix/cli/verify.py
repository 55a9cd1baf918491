"""`verify`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from autofix.cli.context import CliContext
from autofix.cli.forges import knowing_the_forge
from autofix.cli.options import AgentOptions, IssueFile, NamedTests, SourceOptions
from autofix.cli.outcome import run_job
from autofix.cli.progress import Lines
from autofix.contracts.errors import InputError
from autofix.forges.urls import is_url
from autofix.runtime.start import JobStarter, PullRequestJob, VerifyRequest, read_report


def verify(
    cli: CliContext,
    agent: AgentOptions,
    source: SourceOptions,
    url: Annotated[str | None, Argument(help="A pull request's address.", show_default=False)] = None,
    base: Annotated[str | None, Option(metavar="REV", help="Or the branch that the change is meant for.")] = None,
    head: Annotated[str | None, Option(metavar="REV", help="The change. HEAD by default.")] = None,
    issue_file: IssueFile = None,
    tests: NamedTests = None,
) -> int:
    """Prove a branch or a pull request: red without its fix, green with it, nothing else broken."""
    starter, report = JobStarter(cli.home, Lines(), cli.confirm), read_report(None, issue_file)
    if not agent.challenge and replace(agent, challenge=None).are_given:
        raise InputError("usage", "`verify` needs an agent only to write further tests. Add --challenge.")
    challenger = agent.over(cli.load_config().agent) if agent.challenge else None
    if url and is_url(url) and not (base or head):
        request = PullRequestJob(source.where, url, report, tests or (), challenger)
        return run_job(cli, knowing_the_forge(cli, lambda: starter.verify_pull(request)))
    if url or not base:
        raise InputError(
            "usage", "Give a branch's base, as in `autofix verify --base main`, or only a pull request's URL."
        )
    return run_job(cli, starter.verify(VerifyRequest(source.where, base, head, report, tests or (), challenger)))
