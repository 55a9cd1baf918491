"""Reach a remote with git and the user's token, which stays out of argv, URLs and config."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from autofix.forges.base import Forge
from autofix.forges.http import ForgeError, origin
from autofix.forges.urls import is_url
from autofix.host.git import Git
from autofix.host.text import telling_lines

_HELPER = Path(__file__).with_name("git-credential.sh")
_HEADS = "refs/heads/"
# autofix does not sync the fork itself: GitHub's API asks for the same permission, and nobody approved that write.
_WORKFLOW_ADVICE = (
    "The push brings a workflow file that this repository lacks, as when a fork is behind. "
    'Press "Sync fork" on its page, or let the token write workflows (`gh auth refresh -s workflow`), then try again.'
)


@dataclass(frozen=True)
class Branches:
    default: str | None
    commits: dict[str, str]


class Transport:
    """A git remote. Git keeps the user's settings, so proxies, certificates and SSH keys work as they always do."""

    def __init__(self, git: Git, url: str, forge: Forge | None) -> None:
        self.git = git
        self.url = url
        self._forge = forge

    def branches(self, *names: str) -> Branches:
        """Return the commits of the default branch and of those named branches that exist."""
        listing = self._run("ls-remote", "--symref", self.url, "HEAD", *(_HEADS + name for name in names))
        rows = [line.split("\t") for line in listing.splitlines()]
        default = next((value.removeprefix(f"ref: {_HEADS}") for value, ref in rows if value.startswith("ref:")), None)
        refs = {ref: value for value, ref in rows if not value.startswith("ref:")}
        wanted = {name: _HEADS + name for name in names} | ({default: "HEAD"} if default else {})
        return Branches(default, {name: refs[ref] for name, ref in wanted.items() if ref in refs})

    def fetch(self, *refspecs: str, prune: bool = False) -> None:
        """Fetch from the remote. A refspec without a destination brings objects and moves no ref."""
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        self._run("fetch", *options, "--prune" if prune else "--no-prune", self.url, *refspecs)

    def push(self, commit: str, branch: str) -> None:
        """Push one commit, without force, tags or submodules, and confirm that the branch now points to it."""
        options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
        self._run("push", *options, self.url, f"{commit}:{_HEADS}{branch}")
        if (found := self.branches(branch).commits.get(branch)) != commit:
            message = f"After the push, {branch} at {self.url} is at {found or 'nothing'} and not at {commit}."
            raise ForgeError("push_unconfirmed", f"{message} Look at the branch, then publish again.")

    def _run(self, verb: str, *args: str) -> str:
        done = signed_in(self.git, self._forge).attempt(verb, *args)
        if done.ok:
            return os.fsdecode(done.stdout)
        detail = "It timed out." if done.timed_out else telling_lines(done.stderr.decode(errors="replace"))
        advice = "Check the address and your access, then try again."
        if self._forge and not self._forge.api.credential and is_url(self.url):
            advice = f"It may need a token. {self._forge.api.sign_in_advice}"
        elif re.search(rb"without `workflows?` (scope|permission)", done.stderr):
            advice = _WORKFLOW_ADVICE
        raise ForgeError("remote_failed", f"git {verb} failed for {self.url}:\n{detail}\n{advice}")


def signed_in(git: Git, forge: Forge | None) -> Git:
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
