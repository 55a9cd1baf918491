"""Find the user's token for a forge. Each source is tied to one host, so a token never goes to another."""

import json
import os
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.forges import ForgeSite
from autofix.forges.members import FORGES
from autofix.forges.tokens import Credential, sign_in_advice, variables_advice
from autofix.host import process
from autofix.host.tools import find_tool

_SERVICE = "autofix"
_PROFILES = [forge.profile for forge in FORGES.values()]
TOKEN_VARIABLES = (
    "SSH_AUTH_SOCK",
    "GIT_ASKPASS",
    *(name for profile in _PROFILES for variables in profile.token_variables for name in variables.names),
    *(name for profile in _PROFILES if profile.pipeline for name in profile.pipeline.token_variables),
)
_GIT_FILES = (".ssh", ".git-credentials", ".config/git/credentials", ".netrc")
TOKEN_FILES = (*_GIT_FILES, *(name for profile in _PROFILES for name in profile.token_files))
"""These paths under the user's home would let a program push, so no agent may read them."""


def find(site: ForgeSite, owner: str | None) -> Credential | None:
    return _from_keychain(site, owner) or _from_variables(site) or _from_client(site)


def store(site: ForgeSite, owner: str | None, credential: Credential) -> None:
    import keyring

    secret = json.dumps({"token": credential.token, "username": credential.username})
    try:
        keyring.set_password(_SERVICE, _account(site, owner), secret)
    except keyring.errors.KeyringError as error:
        advice = variables_advice(site, FORGES[site.kind].profile.token_variables)
        message = f"There is no unlocked keychain here, so nothing was stored. Instead, {advice}."
        raise EnvironmentFault("keychain_unavailable", message) from error


def how_to_sign_in(site: ForgeSite) -> str:
    return sign_in_advice(site, FORGES[site.kind].profile.token_variables)


def _account(site: ForgeSite, owner: str | None) -> str:
    return f"{site.host}/{owner.lower()}" if owner else site.host


def _from_keychain(site: ForgeSite, owner: str | None) -> Credential | None:
    import keyring

    for account in dict.fromkeys(_account(each, name) for name in (owner, None) for each in site.under_each_name):
        try:
            stored = keyring.get_password(_SERVICE, account)
        except keyring.errors.KeyringError:
            return None
        if stored:
            return Credential(source=f"the keychain ({account})", **json.loads(stored))
    return None


def _from_variables(site: ForgeSite) -> Credential | None:
    choices = FORGES[site.kind].profile.token_variables
    names = (name for variables in choices if variables.are_for(site) for name in variables.names)
    return next((Credential(token, name) for name in names if (token := os.environ.get(name, "").strip())), None)


def _from_client(site: ForgeSite) -> Credential | None:
    argv = FORGES[site.kind].profile.token_command
    if not argv or not find_tool(argv[0]):
        return None
    # A client would hand out a token variable for whatever host it is asked about.
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_TOKEN")}
    done = process.run([*argv, site.host], cwd=Path("/"), env=environment, timeout=30)
    token = done.stdout.decode(errors="replace").strip()
    return Credential(token, argv[0]) if done.ok and token else None
