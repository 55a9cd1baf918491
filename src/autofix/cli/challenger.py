"""Choose the agent that challenges a change under `verify`."""

from autofix.cli.context import CliContext
from autofix.cli.options import AgentOptions
from autofix.config.load import editing_user_config
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import AutofixError
from autofix.runtime.job_requests import validated_agent


def choose_challenger(cli: CliContext, options: AgentOptions) -> AgentChoice | None:
    """Return the agent that the options name, or else the user's own. Nothing is spent that they did not agree to."""
    config = cli.load_config()
    if options.challenge is False:
        return None
    if options.are_given:
        return options.over(config.agent).model_copy(update={"challenge": True})
    is_wanted = config.challenge_on_verify
    if is_wanted is None:
        is_wanted = "agent" in config.model_fields_set or _ask_once(cli)
    if not (is_wanted and config.agent.challenge):
        return None
    try:
        validated_agent(config.agent, cli.home)
    except AutofixError as error:
        cli.warn(f"No second agent will try to break the fix, because yours cannot start. {error.message}")
        return None
    return config.agent


def _ask_once(cli: CliContext) -> bool:
    if not cli.at_terminal:
        return False
    from autofix.agents.auto import best, find_programs  # imported late, since most runs never ask

    if not (found := best(find_programs())):
        return False
    answer = cli.confirm(
        f"Should {found[0].program.title} try to break each fix that you verify? It sees the code, and uses your plan "
        f"or credit. The answer is kept as `challenge_on_verify` in {cli.home.config_file}."
    )
    with editing_user_config(cli.home) as document:
        document["challenge_on_verify"] = answer
    return answer
