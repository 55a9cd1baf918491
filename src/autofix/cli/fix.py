"""`fix` and `start`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autofix.cli.call import Call
from autofix.cli.forges import knowing_the_forge
from autofix.cli.options import IssueFile, LimitOptions, NamedTests, NoPublish, SourceOptions, TeamOptions, Yes
from autofix.cli.outcome import run_job
from autofix.cli.progress import Lines
from autofix.config.load import load_user_config
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError
from autofix.flows.start import FixRequest, Starter, read_report
from autofix.jobs.record import Job


@dataclass
class BugOptions:
    issue: Annotated[str | None, Argument(help="What goes wrong, or an issue's URL or number.", show_default=False)] = (
        None
    )
    issue_file: IssueFile = None
    hint: Annotated[list[str] | None, Option(metavar="TEXT", help="Tell the agent something. Repeatable.")] = None
    attach: Annotated[list[Path] | None, Option(metavar="FILE", help="A log or a screenshot. Repeatable.")] = None
    tests: NamedTests = None
    no_test: Annotated[bool, Option("--no-test", help="No test can show it; the fix will need review.")] = False
    base_branch: Annotated[str | None, Option(metavar="BRANCH", help="Start from here, not from HEAD.")] = None
    ignore_dirty: Annotated[bool, Option("--ignore-dirty", help="Start although changes are uncommitted.")] = False
    no_publish: NoPublish = False
    yes: Yes = False


def fix(call: Call, limits: LimitOptions, agent: TeamOptions, source: SourceOptions, bug: BugOptions) -> int:
    """Have an agent write a test and a fix, prove them, and deliver a commit."""
    choice = agent.team(load_user_config(call.home.config_file))
    return run_job(call, _new_job(call, limits, source, bug, choice))


def start(
    call: Call,
    limits: LimitOptions,
    source: SourceOptions,
    bug: BugOptions,
    workspace_in: Annotated[
        Path | None, Option(metavar="FOLDER", help="Make the workspace here, where the agent's own sandbox can write.")
    ] = None,
    challenge: Annotated[bool, Option(help="Also issue a task for tests that the fixer never sees.")] = False,
) -> None:
    """Make a job that an agent takes through `next` and `agent-complete`."""
    job = _new_job(call, limits, source, bug, None, workspace_in, challenge)
    call.answer({"jobId": job.id}, call.command("next", job))


def _new_job(
    call: Call,
    limits: LimitOptions,
    source: SourceOptions,
    bug: BugOptions,
    agent: AgentChoice | None,
    workspace_in: Path | None = None,
    challenge: bool = False,
) -> Job:
    if not (report := read_report(bug.issue, bug.issue_file)):
        raise InputError("empty_issue", 'Say what goes wrong, as in: autofix fix "parse() drops the last row"')
    request = FixRequest(
        source.where,
        report,
        agent=agent,
        base_branch=bug.base_branch,
        ignore_dirty=bug.ignore_dirty,
        hints=bug.hint or (),
        attachments=bug.attach or (),
        named_tests=bug.tests or (),
        no_test=bug.no_test,
        challenge=challenge,
        publish=not bug.no_publish,
        yes=bug.yes,
        limits=limits.limits,
        workspace_in=workspace_in,
    )
    return knowing_the_forge(call, lambda: Starter(call.home, Lines(), call.confirm).fix(request))
