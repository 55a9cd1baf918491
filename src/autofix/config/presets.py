"""Work out who does what from an agent choice that names presets."""

from collections.abc import Mapping

from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError

_TEAM: dict[str, object] = {"roles": {}, "candidates": (), "first_try": None}


def resolved(choice: AgentChoice, presets: Mapping[str, AgentChoice]) -> AgentChoice:
    """Expand every preset in the choice, and make each role, candidate and first try complete in itself."""
    lead = _expand_preset(choice, presets)
    alone = lead.model_copy(update=_TEAM)

    def member(other: AgentChoice) -> AgentChoice:
        other = _expand_preset(other, presets).model_copy(update=_TEAM)
        return _overridden(alone, other) if other.name == "auto" and not other.command else other

    roles = {role: member(other) for role, other in lead.roles.items()}
    candidates = tuple(map(member, lead.candidates))
    team = {"roles": roles, "candidates": candidates, "first_try": lead.first_try and member(lead.first_try)}
    return lead.model_copy(update=team)


def preset_named(name: str, presets: Mapping[str, AgentChoice]) -> AgentChoice:
    if name not in presets:
        known = f"Choose from: {', '.join(presets)}." if presets else "Define it under `presets` in your config."
        raise InputError("unknown_preset", f"There is no preset {name!r}. {known}")
    return presets[name]


def _expand_preset(choice: AgentChoice, presets: Mapping[str, AgentChoice]) -> AgentChoice:
    if choice.name not in presets:
        return choice
    # A preset may have the name of the agent that it configures, so each is used once.
    others = {name: preset for name, preset in presets.items() if name != choice.name}
    return _overridden(_expand_preset(presets[choice.name], others), choice.model_copy(update={"name": "auto"}))


def _overridden(under: AgentChoice, choice: AgentChoice) -> AgentChoice:
    said = {name: value for name, value in choice if value != AgentChoice.model_fields[name].default}
    instructions = tuple(dict.fromkeys((*under.instructions, *choice.instructions)))
    return under.model_copy(update=said | {"instructions": instructions, "limits": under.limits | choice.limits})
