"""The command `verify`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from autofix.cli.context import CliContext
from autofix.cli.forges import with_forge_prompt
from autofix.cli.options import AgentOptions, IssueFile, NamedTests, Setup, SourceOptions
from autofix.cli.run_job import job_starter, run_job
from autofix.contracts.errors import InputError
from autofix.forges.urls import is_url
from autofix.runtime.job_requests import PullRequestJobRequest, VerifyRequest, read_report


def verify(
    cli: CliContext,
    agent: AgentOptions,
    source: SourceOptions,
    url: Annotated[str | None, Argument(help="The URL of a pull request.")] = None,
    base: Annotated[str | None, Option(metavar="REV", help="Without a URL: the branch to merge into.")] = None,
    head: Annotated[str | None, Option(metavar="REV", help="The commit to check. HEAD by default.")] = None,
    issue_file: IssueFile = None,
    tests: NamedTests = None,
    setup: Setup = False,
) -> int:
    """Check a branch or pull request: its test fails without the fix, passes with it, and nothing else breaks."""
    starter, report = job_starter(cli), read_report(None, issue_file)
    if not (agent.challenge or setup) and replace(agent, challenge=None).are_given:
        raise InputError(
            "usage",
            "`verify` needs an agent only to write further tests or to find commands. Add --challenge or --setup.",
        )
    challenger = agent.over(cli.load_config().agent) if agent.challenge else None
    helper = agent.over(cli.load_config().agent) if setup else None
    if url and is_url(url) and not (base or head):
        request = PullRequestJobRequest(source.project, url, report, tests or (), challenger, setup_agent=helper)
        return run_job(cli, with_forge_prompt(cli, lambda: starter.verify_pull(request)))
    if url or not base:
        raise InputError(
            "usage", "Give a branch's base, as in `autofix verify --base main`, or only a pull request's URL."
        )
    return run_job(
        cli, starter.verify(VerifyRequest(source.project, base, head, report, tests or (), challenger, helper))
    )
