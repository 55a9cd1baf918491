"""Find the user's token for a forge. Each source is tied to one host, so a token never goes to another."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.forges import ForgeKind, ForgeSite
from autofix.host import process, redact
from autofix.host.tools import find_tool

_SERVICE = "autofix"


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
class _Variables:
    tokens: tuple[str, ...]
    hosts: tuple[str, ...] = ()
    """The first of these that is set names the host that the tokens are for."""
    default_hosts: tuple[str, ...] = ()

    def are_for(self, site: ForgeSite) -> bool:
        named = next(filter(None, map(os.environ.get, self.hosts)), None)
        if named is None:
            return site.host in self.default_hosts
        return named.split("://")[-1].partition("/")[0].lower() == site.host


_VARIABLES: dict[ForgeKind, tuple[_Variables, ...]] = {
    "github": (
        _Variables(("GH_TOKEN", "GITHUB_TOKEN"), ("GITHUB_SERVER_URL",), ("github.com",)),
        _Variables(("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"), ("GH_HOST",)),
    ),
    "gitlab": (_Variables(("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"), ("GITLAB_HOST", "CI_SERVER_URL"), ("gitlab.com",)),),
    "gitea": (_Variables(("GITEA_TOKEN",), ("GITEA_HOST",)), _Variables(("FORGEJO_TOKEN",), ("FORGEJO_HOST",))),
    "gitcode": (_Variables(("GITCODE_TOKEN",), ("GITCODE_HOST",), ("gitcode.com", "atomgit.com")),),
}
TOKEN_VARIABLES = (
    *(token for kind in _VARIABLES.values() for variables in kind for token in variables.tokens),
    *("CI_JOB_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SSH_AUTH_SOCK", "GIT_ASKPASS"),
)
TOKEN_FILES = (".ssh", ".git-credentials", ".config/git/credentials", ".netrc", ".config/gh", ".config/glab-cli")
"""With these, under the user's home, a program could push. No agent gets them."""
_CLIENTS = {"github": ("gh", "auth", "token", "--hostname"), "gitlab": ("glab", "config", "get", "token", "--host")}


def find(site: ForgeSite, owner: str | None) -> Credential | None:
    return _from_keychain(site, owner) or _from_variables(site) or _from_client(site)


def store(site: ForgeSite, owner: str | None, credential: Credential) -> None:
    import keyring

    secret = json.dumps({"token": credential.token, "username": credential.username})
    try:
        keyring.set_password(_SERVICE, _account(site, owner), secret)
    except keyring.errors.KeyringError as error:
        message = f"There is no unlocked keychain here, so nothing was stored. Instead, {_variables_advice(site)}."
        raise EnvironmentFault("keychain_unavailable", message) from error


def how_to_sign_in(site: ForgeSite) -> str:
    return f"Run `autofix credential-set --host {site.host}`, or {_variables_advice(site)}."


def _variables_advice(site: ForgeSite) -> str:
    choices = _VARIABLES[site.kind]
    if fitting := next((variables for variables in choices if variables.are_for(site)), None):
        return f"set {fitting.tokens[0]}"
    general = choices[-1] if site.kind == "github" else choices[0]
    return f"set {general.tokens[0]} together with {general.hosts[0]}={site.host}"


def _account(site: ForgeSite, owner: str | None) -> str:
    return f"{site.host}/{owner.lower()}" if owner else site.host


def _from_keychain(site: ForgeSite, owner: str | None) -> Credential | None:
    import keyring

    for account in dict.fromkeys((_account(site, owner), _account(site, None))):
        try:
            stored = keyring.get_password(_SERVICE, account)
        except keyring.errors.KeyringError:
            return None
        if stored:
            return Credential(source=f"the keychain ({account})", **json.loads(stored))
    return None


def _from_variables(site: ForgeSite) -> Credential | None:
    names = (name for variables in _VARIABLES[site.kind] if variables.are_for(site) for name in variables.tokens)
    return next((Credential(token, name) for name in names if (token := os.environ.get(name, "").strip())), None)


def _from_client(site: ForgeSite) -> Credential | None:
    argv = _CLIENTS.get(site.kind)
    if not argv or not find_tool(argv[0]):
        return None
    # Both clients would hand out a token variable for whatever host they are asked about.
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_TOKEN")}
    done = process.run([*argv, site.host], cwd=Path("/"), env=environment, timeout=30)
    token = done.stdout.decode(errors="replace").strip()
    return Credential(token, argv[0]) if done.ok and token else None
