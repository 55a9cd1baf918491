import pytest

from autofix.config.load import parse
from autofix.config.presets import resolved
from autofix.config.settings import AgentChoice, UserConfig
from autofix.contracts.errors import InputError

CONFIG = b"""
agent: team
presets:
  claude: {agent: claude, model: large, instructions: [Be brief.]}
  team:
    agent: claude
    limits: {max_cost: 2}
    roles:
      challenge: codex
      reproduce: {model: small, instructions: [One test.], limits: {agent_steps: 9}}
"""


def test_a_role_names_another_agent_or_differs_from_the_lead():
    user = parse(UserConfig, CONFIG, "config.yml")
    lead = resolved(user.agent, user.presets)

    assert (lead.name, lead.model, lead.limits) == ("claude", "large", {"max_cost": 2})
    assert lead.roles["challenge"] == AgentChoice(name="codex")
    writer = lead.roles["reproduce"]
    assert (writer.name, writer.model, writer.instructions) == ("claude", "small", ("Be brief.", "One test."))
    assert resolved(AgentChoice(name="team", model="other"), user.presets).model == "other"


@pytest.mark.parametrize("preset", [b"{limits: {atempts: 2}}", b"{limits: {attempts: 0}}", b"{roles: {boss: codex}}"])
def test_a_wrong_preset_is_refused_with_its_line(preset):
    with pytest.raises(InputError, match="line 2"):
        parse(UserConfig, b"presets:\n  one: " + preset, "config.yml")
