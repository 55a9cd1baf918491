"""The commands that start a job for an agent: `fix`, `start`, `autopilot` and `demo`."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autofix.admin.demo import start_demo
from autofix.cli.agent_steps import take_steps
from autofix.cli.context import CliContext, Continue
from autofix.cli.forges import with_forge_prompt
from autofix.cli.options import (
    AgentOptions,
    FixOptions,
    LimitOptions,
    Setup,
    SourceOptions,
    StartOptions,
    TeamOptions,
    WorkspaceIn,
)
from autofix.cli.run_job import job_starter, run_job
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError
from autofix.contracts.reports import BugReport
from autofix.jobs.record import Job
from autofix.runtime.job_requests import FixRequest, read_report, report_of_failing_tests

_backlog_option = partial(Option, rich_help_panel="Several issues")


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
    names = issues.issue or []
    request = _request(limits, source, options, agent.team(cli.load_config()))
    if not issues.label and len(names) < 2:
        return run_job(cli, _new_job(cli, request, names[0] if names else None, options.issue_file))
    if options.issue_file or options.attach or options.tests or options.failing:
        raise InputError("usage", "--issue-file, --attach, --test and --failing are about one bug. Fix it on its own.")
    from autofix.cli.backlog import fix_backlog

    return fix_backlog(cli, request, names, issues.label or (), issues.jobs)


def start(
    cli: CliContext,
    limits: LimitOptions,
    source: SourceOptions,
    options: FixOptions,
    issue: Annotated[str | None, Argument(help="What goes wrong, or an issue's URL or number.")] = None,
    workspace_in: WorkspaceIn = None,
    challenge: Annotated[bool, Option(help="Add a task in which a fresh agent tries to break the fix.")] = False,
    autopilot: Annotated[bool, Option("--autopilot", help="Build a feature: the issue is its goal.")] = False,
    setup: Setup = False,
    run_on: Continue = False,
) -> None:
    """Create a job that your coding agent runs with `next` and `agent-complete`."""
    usual = _request(limits, source, options, None, "autopilot" if autopilot else "fix")
    request = replace(usual, challenge=challenge, setup=setup, workspace_in=workspace_in)
    job = _new_job(cli, request, issue, options.issue_file)
    if run_on:
        take_steps(cli, job, run_on=True)
    else:
        cli.answer({"jobId": job.id}, cli.command("next", job))


def autopilot(
    cli: CliContext,
    limits: LimitOptions,
    agent: AgentOptions,
    source: SourceOptions,
    options: StartOptions,
    goal: Annotated[str | None, Argument(help="What to build, or an issue's URL or number.")] = None,
    goal_file: Annotated[
        Path | None, Option("--goal-file", "--issue-file", metavar="FILE", help="Read the goal from a file.")
    ] = None,
) -> int:
    """Have agents design a feature and, once you approve, build it, test it and fix it."""
    request = _request(limits, source, FixOptions(**vars(options)), agent.over(cli.load_config().agent), "autopilot")
    return run_job(cli, _new_job(cli, request, goal, goal_file))


def demo(cli: CliContext, limits: LimitOptions, agent: AgentOptions) -> int:
    """Watch a partial fix get caught, mended and proven. Needs no key and no agent."""
    choice = agent.over(cli.load_config().agent) if agent.are_given else None
    return run_job(cli, start_demo(job_starter(cli), choice, limits.limits))


def _new_job(cli: CliContext, request: FixRequest, text: str | None, file: Path | None) -> Job:
    report = read_report(text, file)
    if not report and request.flow == "fix" and (request.from_failing_tests or request.named_tests):
        request, report = replace(request, from_failing_tests=True), report_of_failing_tests(request.named_tests)
    if not report:
        if request.flow == "autopilot":
            raise InputError("empty_issue", 'Say what to build, as in: autofix autopilot "Let export write CSV"')
        raise InputError("empty_issue", 'Say what goes wrong, as in: autofix fix "parse() drops the last row"')
    return with_forge_prompt(cli, lambda: job_starter(cli).fix(replace(request, report=report)))


def _request(
    limits: LimitOptions, source: SourceOptions, bug: FixOptions, agent: AgentChoice | None, flow: str = "fix"
) -> FixRequest:
    """Return the request that the options make, still without its report."""
    return FixRequest(
        source.project,
        BugReport(text=""),
        agent=agent,
        base_branch=bug.base_branch,
        ignore_dirty=bug.ignore_dirty,
        hints=bug.hint or (),
        attachments=bug.attach or (),
        named_tests=bug.tests or (),
        from_failing_tests=bug.failing,
        no_test=bug.no_test,
        publish=not bug.no_publish,
        yes=bug.yes,
        limits=limits.limits,
        flow=flow,
    )
