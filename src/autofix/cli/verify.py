"""The commands that check a change which exists: `verify`, `replay` and `pr-check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autofix.cli.challenger import choose_challenger
from autofix.cli.context import CliContext
from autofix.cli.forges import with_forge_prompt
from autofix.cli.options import AgentOptions, IssueFile, NamedTests, Setup, SourceOptions
from autofix.cli.progress import PlainProgress
from autofix.cli.run_job import job_starter, run_job
from autofix.contracts.errors import Exit, InputError
from autofix.flows.pr_check import conclude, start_check
from autofix.flows.replay import start_replay
from autofix.forges.members import current_pipeline
from autofix.forges.urls import is_url
from autofix.runtime.context import JobContext
from autofix.runtime.job_requests import VerifyRequest, read_report
from autofix.runtime.start import JobStarter

_OUTPUT = Path("autofix-report")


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
    challenge_task: Annotated[
        bool, Option("--challenge-task", help="Start no agent: leave the challenge to yours, through `next`.")
    ] = False,
) -> int:
    """Check a branch or pull request: its test fails without the fix, passes with it, and nothing else breaks."""
    starter, report = job_starter(cli), read_report(None, issue_file)
    if (base or head or not is_url(url)) if url else not base:
        message = "Give a branch's base, as in `autofix verify --base main`, or only a pull request's URL."
        raise InputError("usage", message)
    if challenge_task and (agent.are_given or setup):
        raise InputError("usage", "With --challenge-task, autofix starts no agent. Leave out the agent's options.")
    challenger = None if challenge_task else choose_challenger(cli, agent)
    helper = agent.over(cli.load_config().agent) if setup else None
    request = VerifyRequest(source.project, base, head, report, tests or (), challenger, helper, challenge_task)
    if url:
        return run_job(cli, with_forge_prompt(cli, lambda: starter.verify_pull(url, request)))
    return run_job(cli, starter.verify(request))


def replay(
    cli: CliContext,
    source: SourceOptions,
    proof: Annotated[Path, Argument(help="A proof.json from anyone.")],
    base: Annotated[
        str | None, Option(metavar="REV", help="The branch that the change is meant for. The main one by default.")
    ] = None,
    head: Annotated[str | None, Option(metavar="REV", help="The commit to check. HEAD by default.")] = None,
    issue_file: IssueFile = None,
    feature: Annotated[bool, Option("--feature", help="Agree that an autopilot proof is of a new feature.")] = False,
) -> int:
    """Run a proof's gates again in this clone, and compare. Nothing in the file is trusted or run."""
    request = VerifyRequest(source.project, base, head, read_report(None, issue_file))
    return run_job(cli, start_replay(job_starter(cli), proof, request, feature=feature))


def pr_check(
    cli: CliContext,
    agent: AgentOptions,
    source: SourceOptions,
    output: Annotated[Path, Option(metavar="FOLDER", help="Write the report, proof and summary here.")] = _OUTPUT,
) -> int:
    """Verify a pull request from inside GitHub Actions or GitLab CI, and post a summary."""
    pipeline = current_pipeline()
    challenger = choose_challenger(cli, agent) if agent.are_given else None
    job = start_check(JobStarter(cli.home, PlainProgress()), pipeline, source.project, challenger)
    if (exit_code := run_job(cli, job)) is not Exit.INTERRUPTED:
        conclude(JobContext(cli.home, job, PlainProgress()), pipeline, output)
    return exit_code
