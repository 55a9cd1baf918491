"""Let git reach a forge with the user's token, which stays out of argv, URLs and config."""

import os
import shlex
from pathlib import Path

from autofix.forges.base import Forge
from autofix.forges.urls import origin
from autofix.host.git import Git

_HELPER = Path(__file__).with_name("git-credential.sh")


def git_for(git_dir: Path, forge: Forge | None) -> Git:
    """Git with the user's own settings, so that proxies, certificates and SSH keys work as they always do."""
    git = Git(git_dir).having(GIT_DIR=git_dir)
    if forge is None or (credential := forge.api.credential) is None:
        return git
    settings = (
        ("credential.helper", ""),  # the user's helpers would be told to store the token
        (f"credential.{origin(forge.repository.site.url)}.helper", f"!sh {shlex.quote(str(_HELPER))}"),
    )
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for index, (key, value) in enumerate(settings, first):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    user = credential.username or forge.git_user()
    return git.having(**variables, AUTOFIX_GIT_USER=user, AUTOFIX_GIT_TOKEN=credential.token)
