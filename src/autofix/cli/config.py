"""The command `config`."""

import os
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from pydantic.alias_generators import to_camel
from typer import Argument, Option

from autofix.admin import grants
from autofix.cli.context import CliContext
from autofix.cli.options import RepoUrl, SourcePath
from autofix.config.grants import as_options
from autofix.config.settings import Grants
from autofix.contracts.errors import InputError
from autofix.runtime import remotes

_grant_option = partial(Option, rich_help_panel="What to grant or revoke; each is repeatable")


@dataclass
class GrantOptions:
    files: Annotated[
        list[str] | None, _grant_option("--file", metavar="PATH", help="An ignored file, such as .env.test.")
    ] = None
    env: Annotated[list[str] | None, _grant_option(metavar="NAME", help="A variable of your environment.")] = None
    ports: Annotated[
        list[int] | None,
        _grant_option("--port", metavar="N", min=1, max=65535, help="A TCP port of this machine's loopback."),
    ] = None
    registry_env: Annotated[
        list[str] | None, _grant_option(metavar="NAME", help="A variable that only installs get.")
    ] = None
    registry_files: Annotated[
        list[str] | None,
        _grant_option("--registry-file", metavar="PATH", help="A home file that only installs get: .npmrc, say."),
    ] = None


def config(
    cli: CliContext,
    options: GrantOptions,
    action: Annotated[Literal["show", "grant", "revoke"], Argument(case_sensitive=False)] = "show",
    everything: Annotated[bool, Option("--all", help="Revoke all of this repository's grants.")] = False,
    source_path: SourcePath = None,
    repo_url: RepoUrl = None,
) -> None:
    """Show your settings, or grant a repository's tests a file, a variable, a port or a registry login."""
    source, _ = remotes.locate(cli.home, source_path, repo_url)
    typed = {kind: values for kind, values in vars(options).items() if values}
    if action == "grant" and typed and not everything:
        grants.grant(cli.home, source, grants.resolve(typed, source))
    elif action == "revoke" and bool(typed) != everything:
        grants.revoke(cli.home, source, grants.resolve(typed, source) if typed else None)
    elif action != "show" or typed or everything:
        examples = "`autofix config grant --port 5432`, `autofix config revoke --port 5432`"
        raise InputError("usage", f"Say what to change, as in {examples} or `autofix config revoke --all`.")
    user, file = cli.load_config(), cli.home.config_file
    held = user.grants_for(source.location)
    facts = {"Settings": f"{file}{'' if file.exists() else ' (not there yet: the defaults apply)'}"}
    if action == "show":
        limits = ", ".join(f"{name} {value:,.10g}" for name, value in user.limits)
        facts |= {"Agent": "a command" if user.agent.command else user.agent.name, "Sandbox": user.sandbox}
        facts["Limits"] = limits.replace(", ", "\n")
    facts |= {"Repository": source.location, "Granted": _listed(held) or "nothing"}
    cli.answer(
        {
            "configFile": str(file),
            "source": source.location,
            "grants": {to_camel(kind): values for kind, values in held},
        },
        "\n".join(f"{name:<11}{fact}".replace("\n", "\n" + " " * 11) for name, fact in facts.items()),
    )
    if action != "show":
        cli.warn("\nNew jobs use these grants. An existing job gets them on `autofix retry` or `autofix resume`.")


def _listed(held: Grants) -> str:
    unset = {name for name in (*held.env, *held.registry_env) if name not in os.environ}
    return "\n".join(
        f"{option} {value}{'  (not set in this shell)' if option.endswith('env') and value in unset else ''}"
        for option, value in as_options(held)
    )
