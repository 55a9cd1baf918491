"""The commands `credential-set` and `credential-status`, and the prompt for an unknown forge's kind."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

import typer
from typer import Option

from autofix.cli.context import CliContext
from autofix.contracts.forges import ForgeSite
from autofix.forges.credentials import how_to_sign_in
from autofix.forges.members import FORGES
from autofix.forges.urls import UnknownForge, kind_choices
from autofix.runtime import accounts

T = TypeVar("T")
LONGEST_TOKEN = 16_384


@dataclass
class AccountOptions:
    host: Annotated[str, Option(metavar="NAME", help="The forge, such as gitlab.com.")] = "github.com"
    owner: Annotated[str | None, Option(metavar="NAME", help="Only for this owner's repositories.")] = None
    username: Annotated[str | None, Option(metavar="NAME", help="The name that git signs in with.")] = None

    def site(self, cli: CliContext) -> ForgeSite:
        return with_forge_prompt(cli, lambda: accounts.site_named(cli.home, self.host))


def credential_set(cli: CliContext, account: AccountOptions) -> None:
    """Store a token for GitHub, GitLab or another forge in the keychain, from a prompt or stdin."""
    site = account.site(cli)
    if sys.stdin.isatty():
        token = typer.prompt(f"Token for {site.host}", hide_input=True, err=True)
    else:
        token = sys.stdin.read(LONGEST_TOKEN)
    status = accounts.set_credential(site, account.owner, account.username, token)
    cli.answer(status, f"The token is in {status.source}.")


def credential_status(cli: CliContext, account: AccountOptions) -> None:
    """Say where a forge's token would come from. The token is never shown."""
    site = account.site(cli)
    status = accounts.credential_status(site, account.owner, account.username)
    found = f"The token for {site.host} comes from {status.source}."
    cli.answer(status, found if status.configured else f"There is no token for {site.host}. {how_to_sign_in(site)}")


def with_forge_prompt(cli: CliContext, work: Callable[[], T]) -> T:
    """Run `work`. If it meets an unknown forge, ask the user for its kind, save that, and run it again."""
    try:
        return work()
    except UnknownForge as unknown:
        if not cli.at_terminal:
            raise
        question = f"Which kind of forge is {unknown.url}: {kind_choices()}?"
        while (kind := typer.prompt(question, prompt_suffix=" ", err=True).strip().lower()) not in FORGES:
            cli.warn("Type one of those names.")
        accounts.add_forge(cli.home, unknown.url, kind)
        cli.warn(f"Saved in {cli.home.config_file}.")
    return work()
