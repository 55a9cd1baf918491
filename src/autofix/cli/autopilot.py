"""The command `autopilot`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autofix.cli.context import CliContext
from autofix.cli.fix import BugOptions, new_job
from autofix.cli.options import AgentOptions, LimitOptions, SourceOptions, StartOptions
from autofix.cli.run_job import run_job


@dataclass
class GoalOptions(StartOptions):
    goal: Annotated[str | None, Argument(help="What to build, or an issue's URL or number.")] = None
    goal_file: Annotated[
        Path | None, Option("--goal-file", "--issue-file", metavar="FILE", help="Read the goal from a file.")
    ] = None


def autopilot(
    cli: CliContext, limits: LimitOptions, agent: AgentOptions, source: SourceOptions, goal: GoalOptions
) -> int:
    """Have agents design a feature and, once you approve, build it, test it and fix it."""
    options = {name: value for name, value in vars(goal).items() if name not in ("goal", "goal_file")}
    request = BugOptions(issue=goal.goal, issue_file=goal.goal_file, **options)
    choice = agent.over(cli.load_config().agent)
    return run_job(cli, new_job(cli, limits, source, request, choice, autopilot=True))
