"""`demo`."""

from autofix.admin.demo import start_demo
from autofix.cli.call import Call
from autofix.cli.options import AgentOptions, LimitOptions
from autofix.cli.outcome import run_job
from autofix.cli.progress import Lines
from autofix.config.load import load_user_config
from autofix.runtime.start import JobStarter


def demo(call: Call, limits: LimitOptions, agent: AgentOptions) -> int:
    """Watch a fake fix get caught and a real one proven. Needs no key and no agent."""
    choice = agent.over(load_user_config(call.home.config_file).agent) if agent.are_given else None
    return run_job(call, start_demo(JobStarter(call.home, Lines(), call.confirm), choice, limits.limits))
