"""The commands `publish-check`, `publish`, `ci` and `checkout-pr`."""

from typing import Annotated

from typer import Argument, Option

from autofix.cli.context import CliContext, JobOption
from autofix.cli.forges import with_forge_prompt
from autofix.cli.options import AgentOptions, LimitOptions, SourceOptions, Yes, duration
from autofix.cli.run_job import job_starter, run_job
from autofix.contracts.errors import Exit
from autofix.contracts.forges import CiState
from autofix.flows.publishing import follow_up, requests
from autofix.report.job_view import JobView
from autofix.report.terminal import BOLD, DIM, GREEN, RED, YELLOW, painted

_CI = {
    CiState.PASSED: ("✓", GREEN, Exit.OK, "Every check that ran on this commit passed."),
    CiState.FAILED: ("✗", RED, Exit.REJECTED, "To have the agent fix it, run `{from_ci}`."),
    CiState.RUNNING: ("…", YELLOW, Exit.ENVIRONMENT, "To wait for the result, run `{wait}`."),
    CiState.ABSENT: ("-", DIM, Exit.ENVIRONMENT, "No check has run on this commit."),
    CiState.NEEDS_PERSON: ("?", YELLOW, Exit.NEEDS_PERSON, "A check waits for a person at {url}"),
    CiState.STALE: ("?", YELLOW, Exit.NEEDS_PERSON, "{url} is at another commit than the delivered one."),
}


def publish_check(cli: CliContext, job_id: JobOption = None) -> None:
    """Say whether a job's fix can be published, and show what would be. Writes nothing."""
    answer = requests.check(cli.open_job(job_id))
    heading = "It cannot be published:" if answer.applicable else "Publishing does not apply:"
    cli.answer(answer, answer.summary or "\n- ".join([heading, *answer.reasons]))


def publish(cli: CliContext, job_id: JobOption = None, yes: Yes = False) -> int:
    """Push a job's fix and open a draft pull request, once you have read and approved it."""
    context = cli.open_job(job_id)
    with_forge_prompt(cli, lambda: requests.request(context, yes=yes))
    return run_job(cli, context.job)


def ci(
    cli: CliContext,
    job_id: JobOption = None,
    wait: Annotated[bool, Option("--wait", help="Wait until CI ends or needs a person.")] = False,
    timeout: Annotated[str, Option(metavar="TIME", help="How long to --wait, such as 90s or 30m.")] = "1h",
) -> int:
    """Show the CI results of a job's published commit."""
    context = cli.open_job(job_id)
    report = follow_up.ci_report(context, duration(timeout) if wait else 0)
    _, colour, exit_code, meaning = _CI[report.state]
    if cli.as_json:
        cli.emit(report)
        return exit_code
    for check in report.checks:
        detail = painted(check.url or check.summary.partition("\n")[0], DIM)
        print(f"  {painted(*_CI[check.state][:2])} {painted(check.name)}  {detail}".rstrip())
    from_ci, waiting = cli.command("resume", context.job, "--from-ci"), cli.command("ci", context.job, "--wait")
    meaning = meaning.format(url=report.pull_request_url, from_ci=from_ci, wait=waiting)
    state = painted(report.state.replace("_", " ").upper(), BOLD, colour)
    print(f"{state} at {report.commit[:10]}  {painted(meaning)}")
    return exit_code


def checkout_pr(
    cli: CliContext,
    limits: LimitOptions,
    agent: AgentOptions,
    source: SourceOptions,
    url: Annotated[str, Argument(help="The pull request's address.")],
    yes: Yes = False,
) -> int:
    """Check an open pull request and take it over, so that `resume --from-ci` and `revise` add to it."""
    choice = agent.over(cli.load_config().agent) if agent.are_given or cli.at_terminal else None
    job = with_forge_prompt(cli, lambda: job_starter(cli).adopt(url, source.project, choice, limits.limits, yes=yes))
    exit_code = run_job(cli, job)
    return Exit.OK if JobView.of(job).pull else exit_code
