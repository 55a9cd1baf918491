"""`credential-set` and `credential-status`, and the question which kind a forge is."""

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
    owner: Annotated[str | None, Option(metavar="NAME", help="For this owner's repositories only.")] = None
    username: Annotated[str | None, Option(metavar="NAME", help="The name that git signs in with.")] = None

    def site(self, cli: CliContext) -> ForgeSite:
        return knowing_the_forge(cli, lambda: accounts.site_named(cli.home, self.host))


def credential_set(cli: CliContext, account: AccountOptions) -> None:
    """Keep a forge's token in the keychain. It is asked for, or read from stdin."""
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


def knowing_the_forge(cli: CliContext, work: Callable[[], T]) -> T:
    """At a terminal, a self-hosted forge's kind is asked once and kept in the user's settings."""
    try:
        return work()
    except UnknownForge as unknown:
        if not cli.at_terminal:
            raise
        question = f"Which kind of forge is {unknown.url}: {kind_choices()}?"
        while (kind := typer.prompt(question, prompt_suffix=" ", err=True).strip().lower()) not in FORGES:
            cli.warn("Type one of those names.")
        accounts.add_forge(cli.home, unknown.url, kind)
        cli.warn(f"Noted in {cli.home.config_file}.")
    return work()
