"""The commands `fix` and `start`."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autofix.cli.context import CliContext
from autofix.cli.forges import with_forge_prompt
from autofix.cli.options import IssueFile, LimitOptions, NamedTests, Setup, SourceOptions, StartOptions, TeamOptions
from autofix.cli.run_job import job_starter, run_job
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError
from autofix.contracts.reports import BugReport
from autofix.jobs.record import Job
from autofix.runtime.job_requests import FixRequest, read_report

_backlog_option = partial(Option, rich_help_panel="Several issues")


@dataclass
class FixOptions(StartOptions):
    issue_file: IssueFile = None
    tests: NamedTests = None
    no_test: Annotated[bool, Option("--no-test", help="Write no test. The fix will need review.")] = False


@dataclass
class BugOptions(FixOptions):
    issue: Annotated[str | None, Argument(help="What goes wrong, or an issue's URL or number.")] = None


@dataclass
class BacklogOptions:
    issue: Annotated[list[str] | None, Argument(help="What goes wrong, or the URLs or numbers of issues.")] = None
    label: Annotated[
        list[str] | None, _backlog_option(metavar="NAME", help="Fix each open issue with this label. Repeatable.")
    ] = None
    jobs: Annotated[
        int, _backlog_option(metavar="N", min=1, max=64, help="Issues at a time. They share --max-cost.")
    ] = 2


def fix(
    cli: CliContext,
    limits: LimitOptions,
    agent: TeamOptions,
    source: SourceOptions,
    options: FixOptions,
    issues: BacklogOptions,
) -> int:
    """Have an agent write a test and a fix, prove them, and deliver a commit."""
    choice = agent.team(cli.load_config())
    names = issues.issue or []
    bug = BugOptions(issue=names[0] if names else None, **vars(options))
    if not issues.label and len(names) < 2:
        return run_job(cli, new_job(cli, limits, source, bug, choice))
    if bug.issue_file or bug.attach or bug.tests:
        raise InputError("usage", "--issue-file, --attach and --test are about one issue. Fix that one on its own.")
    from autofix.cli.backlog import fix_backlog

    pattern = _request(limits, source, bug, choice, BugReport(text=""))
    return fix_backlog(cli, pattern, names, issues.label or (), issues.jobs)


def start(
    cli: CliContext,
    limits: LimitOptions,
    source: SourceOptions,
    bug: BugOptions,
    workspace_in: Annotated[
        Path | None, Option(metavar="FOLDER", help="Make the workspace here, where the agent's own sandbox can write.")
    ] = None,
    challenge: Annotated[bool, Option(help="Add a task in which a second agent writes more tests.")] = False,
    autopilot: Annotated[bool, Option("--autopilot", help="Build a feature: the issue is its goal.")] = False,
    setup: Setup = False,
) -> None:
    """Create a job that your coding agent runs with `next` and `agent-complete`."""
    job = new_job(cli, limits, source, bug, None, workspace_in, challenge, autopilot, setup)
    cli.answer({"jobId": job.id}, cli.command("next", job))


def new_job(
    cli: CliContext,
    limits: LimitOptions,
    source: SourceOptions,
    bug: BugOptions,
    agent: AgentChoice | None,
    workspace_in: Path | None = None,
    challenge: bool = False,
    autopilot: bool = False,
    setup: bool = False,
) -> Job:
    if not (report := read_report(bug.issue, bug.issue_file)):
        if autopilot:
            raise InputError("empty_issue", 'Say what to build, as in: autofix autopilot "Let export write CSV"')
        raise InputError("empty_issue", 'Say what goes wrong, as in: autofix fix "parse() drops the last row"')
    usual = _request(limits, source, bug, agent, report)
    request = replace(
        usual, challenge=challenge, setup=setup, workspace_in=workspace_in, flow="autopilot" if autopilot else "fix"
    )
    return with_forge_prompt(cli, lambda: job_starter(cli).fix(request))


def _request(
    limits: LimitOptions, source: SourceOptions, bug: BugOptions, agent: AgentChoice | None, report: BugReport
) -> FixRequest:
    return FixRequest(
        source.project,
        report,
        agent=agent,
        base_branch=bug.base_branch,
        ignore_dirty=bug.ignore_dirty,
        hints=bug.hint or (),
        attachments=bug.attach or (),
        named_tests=bug.tests or (),
        no_test=bug.no_test,
        publish=not bug.no_publish,
        yes=bug.yes,
        limits=limits.limits,
    )
