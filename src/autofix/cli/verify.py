"""The commands that check a change which exists: `verify`, `replay` and `pr-check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autofix.cli.challenger import choose_challenger
from autofix.cli.context import CliContext, NamedTests
from autofix.cli.forges import with_forge_prompt
from autofix.cli.options import AgentOptions, IssueFile, Setup, SourceOptions, WorkspaceIn
from autofix.cli.progress import PlainProgress
from autofix.cli.run_job import job_starter, run_job
from autofix.contracts.errors import Exit, InputError
from autofix.forges.members import current_pipeline
from autofix.forges.urls import is_url, link_at
from autofix.runtime.context import JobContext
from autofix.runtime.job_requests import VerifyRequest, read_report
from autofix.runtime.start import JobStarter

_OUTPUT = Path("autofix-report")


def verify(
    cli: CliContext,
    agent: AgentOptions,
    source: SourceOptions,
    issue: Annotated[
        str | None,
        Argument(help="What went wrong, or an issue's URL or number. Or the URL of a pull request to check."),
    ] = None,
    base: Annotated[str | None, Option(metavar="REV", help="Check only what is committed since this branch.")] = None,
    head: Annotated[str | None, Option(metavar="REV", help="Check this commit, and not your files.")] = None,
    issue_file: IssueFile = None,
    tests: NamedTests = None,
    write_test: Annotated[bool, Option("--write-test", help="Have an agent write the fix's missing test.")] = False,
    setup: Setup = False,
    challenge_task: Annotated[
        bool, Option("--challenge-task", help="Start no agent: leave the challenge to the one that runs this.")
    ] = False,
    workspace_in: WorkspaceIn = None,
) -> int:
    """Check a fix in your files, a branch or a pull request: red without it, green with it, nothing else broken."""
    config, starter = cli.load_config(), job_starter(cli)
    pull = issue if issue and is_url(issue) and link_at(issue, config.forges).is_pull else None
    if pull and (base or head):
        raise InputError("usage", "A pull request says for itself what to check. Leave out --base and --head.")
    if challenge_task and (agent.are_given or setup or write_test):
        raise InputError(
            "usage", "With --challenge-task, autofix starts no agent. Leave out the options that need one."
        )
    request = VerifyRequest(
        source.project,
        base,
        head,
        read_report(None if pull else issue, issue_file),
        tests or (),
        challenger=None if challenge_task else choose_challenger(cli, agent),
        setup_agent=agent.over(config.agent) if setup else None,
        challenge=challenge_task,
        test_writer=agent.over(config.agent) if write_test else None,
        workspace_in=workspace_in,
    )
    return run_job(
        cli, with_forge_prompt(cli, lambda: starter.verify_pull(pull, request) if pull else starter.verify(request))
    )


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
    from autofix.flows.replay import start_replay  # imported late, so that `verify` starts quickly

    request = VerifyRequest(source.project, base, head, read_report(None, issue_file))
    return run_job(cli, start_replay(job_starter(cli), proof, request, feature=feature))


def pr_check(
    cli: CliContext,
    agent: AgentOptions,
    source: SourceOptions,
    output: Annotated[Path, Option(metavar="FOLDER", help="Write the report, proof and summary here.")] = _OUTPUT,
) -> int:
    """Verify a pull request from inside GitHub Actions or GitLab CI, and post a summary."""
    from autofix.flows.pr_check import conclude, start_check  # imported late, so that `verify` starts quickly

    pipeline = current_pipeline()
    challenger = choose_challenger(cli, agent) if agent.are_given else None
    job = start_check(JobStarter(cli.home, PlainProgress()), pipeline, source.project, challenger)
    if (exit_code := run_job(cli, job)) is not Exit.INTERRUPTED:
        conclude(JobContext(cli.home, job, PlainProgress()), pipeline, output)
    return exit_code
