"""The command `demo`."""

from autofix.admin.demo import start_demo
from autofix.cli.context import CliContext
from autofix.cli.options import AgentOptions, LimitOptions
from autofix.cli.run_job import job_starter, run_job


def demo(cli: CliContext, limits: LimitOptions, agent: AgentOptions) -> int:
    """Watch a fake fix get caught and a real one proven. Needs no key and no agent."""
    choice = agent.over(cli.load_config().agent) if agent.are_given else None
    return run_job(cli, start_demo(job_starter(cli), choice, limits.limits))
