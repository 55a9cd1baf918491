"""Build the command line from plain functions. A parameter that is a dataclass stands for a group of options."""

import dataclasses
import inspect
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption

from autofix.cli import COMMANDS

Command = Callable[..., int | None]
NAMES = [name for group in COMMANDS.values() for name in group]


def build(only: str | None = None) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_autofix)
    for heading, group in COMMANDS.items():
        for name, place in group.items():
            if only in (None, name):
                app.command(name, rich_help_panel=heading)(_flattened(resolve_name(f"autofix.cli.{place}")))
    return app


def command_line(only: str | None = None) -> TyperGroup:
    """Return the commands, ready to run. Their help names no type for a flag, since a flag takes no value."""
    root = typer.main.get_command(build(only))
    assert isinstance(root, TyperGroup)
    for command in (root, *root.commands.values()):
        for parameter in command.get_params(typer.Context(command)):
            if isinstance(parameter, TyperOption) and parameter.is_flag:
                parameter.metavar = ""
    return root


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"autofix {version('issue-autofix')}")
        raise typer.Exit


def _autofix(
    _: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Turn a bug report into a proven fix. New here? Try `autofix demo`."""


def _flattened(command: Command) -> Command:
    """Wrap the command so that typer sees each field of its dataclass parameters as an option."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in own.items() if dataclasses.is_dataclass(each.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    parameters = [each for name, each in own.items() if name not in groups]
    parameters += [each for name in reversed(groups) for each in members[name].values()]

    def run(**values: Any) -> int | None:
        made = {name: group(**{field: values.pop(field) for field in members[name]}) for name, group in groups.items()}
        return command(**made, **values)

    run.__doc__ = command.__doc__
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    run.__signature__ = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in parameters])  # type: ignore[attr-defined]
    return run
