"""`fix` and `start`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autofix.cli.context import CliContext
from autofix.cli.forges import knowing_the_forge
from autofix.cli.options import IssueFile, LimitOptions, NamedTests, SourceOptions, StartOptions, TeamOptions
from autofix.cli.outcome import run_job
from autofix.cli.progress import Lines
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError
from autofix.contracts.reports import BugReport
from autofix.jobs.record import Job
from autofix.runtime.start import FixRequest, JobStarter, read_report

_BACKLOG = "Several issues"


@dataclass
class _Particulars(StartOptions):
    issue_file: IssueFile = None
    tests: NamedTests = None
    no_test: Annotated[bool, Option("--no-test", help="No test can show it; the fix will need review.")] = False


@dataclass
class BugOptions(_Particulars):
    issue: Annotated[str | None, Argument(help="What goes wrong, or an issue's URL or number.", show_default=False)] = (
        None
    )


@dataclass
class BacklogOptions:
    issue: Annotated[
        list[str] | None, Argument(help="What goes wrong, or the URLs or numbers of issues.", show_default=False)
    ] = None
    label: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Every open issue with this label. Repeatable.", rich_help_panel=_BACKLOG),
    ] = None
    jobs: Annotated[
        int,
        Option(metavar="N", min=1, max=64, help="How many at a time; --max-cost is for all.", rich_help_panel=_BACKLOG),
    ] = 2


def fix(
    cli: CliContext,
    limits: LimitOptions,
    agent: TeamOptions,
    source: SourceOptions,
    how: _Particulars,
    what: BacklogOptions,
) -> int:
    """Have an agent write a test and a fix, prove them, and deliver a commit."""
    choice = agent.team(cli.load_config())
    names = what.issue or []
    bug = BugOptions(issue=names[0] if names else None, **vars(how))
    if not what.label and len(names) < 2:
        return run_job(cli, new_job(cli, limits, source, bug, choice))
    if bug.issue_file or bug.attach or bug.tests:
        raise InputError("usage", "--issue-file, --attach and --test are about one issue. Fix that one on its own.")
    from autofix.cli.backlog import fix_backlog

    pattern = _request(limits, source, bug, choice, BugReport(text=""))
    return fix_backlog(cli, pattern, names, what.label or (), what.jobs)


def start(
    cli: CliContext,
    limits: LimitOptions,
    source: SourceOptions,
    bug: BugOptions,
    workspace_in: Annotated[
        Path | None, Option(metavar="FOLDER", help="Make the workspace here, where the agent's own sandbox can write.")
    ] = None,
    challenge: Annotated[bool, Option(help="Also issue a task for tests that the fixer never sees.")] = False,
    autopilot: Annotated[bool, Option("--autopilot", help="Build a feature: the issue is its goal.")] = False,
) -> None:
    """Make a job that an agent takes through `next` and `agent-complete`."""
    job = new_job(cli, limits, source, bug, None, workspace_in, challenge, autopilot)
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
) -> Job:
    if not (report := read_report(bug.issue, bug.issue_file)):
        if autopilot:
            raise InputError("empty_issue", 'Say what to build, as in: autofix autopilot "Let export write CSV"')
        raise InputError("empty_issue", 'Say what goes wrong, as in: autofix fix "parse() drops the last row"')
    usual = _request(limits, source, bug, agent, report)
    request = replace(usual, challenge=challenge, workspace_in=workspace_in, autopilot=autopilot)
    return knowing_the_forge(cli, lambda: JobStarter(cli.home, Lines(), cli.confirm).fix(request))


def _request(
    limits: LimitOptions, source: SourceOptions, bug: BugOptions, agent: AgentChoice | None, report: BugReport
) -> FixRequest:
    return FixRequest(
        source.where,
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
