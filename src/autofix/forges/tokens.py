"""A forge's token, and the environment variables that can hold one."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from autofix.contracts.errors import InputError
from autofix.contracts.forges import ForgeSite
from autofix.host import redact


@dataclass(frozen=True)
class Credential:
    token: str = field(repr=False)
    source: str
    username: str | None = None

    def __post_init__(self) -> None:
        redact.register(self.token)
        if not self.token or not all("!" <= character <= "~" for character in self.token):
            message = f"The token from {self.source} is empty, or has spaces or odd characters. Copy it again."
            raise InputError("bad_token", message)


@dataclass(frozen=True)
class TokenVariables:
    """The environment variables that hold a token, and the host that the token is for."""

    names: tuple[str, ...]
    host_variables: tuple[str, ...]
    """The first of these that is set names the host that the tokens are for."""
    default_hosts: tuple[str, ...] = ()

    def are_for(self, site: ForgeSite) -> bool:
        named = next(filter(None, map(os.environ.get, self.host_variables)), None)
        if named is None:
            return site.host in self.default_hosts
        return named.split("://")[-1].partition("/")[0].lower() in (each.host for each in site.under_each_name)


def sign_in_advice(site: ForgeSite, choices: Sequence[TokenVariables]) -> str:
    return f"Run `autofix credential-set --host {site.host}`, or {variables_advice(site, choices)}."


def variables_advice(site: ForgeSite, choices: Sequence[TokenVariables]) -> str:
    if fitting := next((variables for variables in choices if variables.are_for(site)), None):
        return f"set {fitting.names[0]}"
    self_hosted = next((variables for variables in choices if not variables.default_hosts), choices[0])
    return f"set {self_hosted.names[0]} together with {self_hosted.host_variables[0]}={site.host}"
