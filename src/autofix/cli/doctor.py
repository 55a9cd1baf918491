"""The commands `doctor` and `agents`, which say what this machine has."""

from pathlib import Path
from typing import Annotated

from typer import Option

from autofix.admin.doctor import run_checks
from autofix.agents.auto import ProgramStatus, best, find_programs
from autofix.cli.context import CliContext
from autofix.contracts.errors import Exit
from autofix.report.terminal import DIM, GREEN, RED, YELLOW, painted

_MARKS = {"ok": ("✓", GREEN), "warning": ("!", YELLOW), "problem": ("✗", RED)}


def doctor(
    cli: CliContext, source_path: Annotated[Path, Option(metavar="FOLDER", help="The project.")] = Path()
) -> int:
    """Check this machine, and say how to install or fix what is missing."""
    checks = list(run_checks(cli.home, source_path))
    is_sound = all(check.status != "problem" for check in checks)
    if cli.as_json:
        cli.emit({"ok": is_sound, "checks": checks})
    else:
        for check in checks:
            message = check.message.replace("\n", "\n" + " " * 15)
            print(f"{painted(*_MARKS[check.status])} {check.name:<12} {painted(message)}")
    return Exit.OK if is_sound else Exit.ENVIRONMENT


_OTHERS = {
    "builtin": "--model PROVIDER:NAME, or --model NAME --base-url URL",
    "acp": "--agent acp --agent-command 'ARGV'",
    "command": "--agent-command 'ARGV'",
    "human": "--agent human",
}


def agents(cli: CliContext) -> None:
    """List the coding agents, and which of them are installed."""
    statuses = find_programs()
    chosen, reason = best(statuses) or (None, None)
    if cli.as_json:
        listed = [_facts(status) for status in statuses]
        cli.emit({"agents": listed, "auto": chosen and chosen.program.name, "reason": reason})
        return
    print(*map(_line, statuses), sep="\n")
    print(*(f"  {name:<9} {painted(how, DIM)}" for name, how in _OTHERS.items()), sep="\n")
    print(f"\n--agent auto picks {chosen.program.name}: {reason}." if chosen else "\nNo agent is installed.")


def _facts(status: ProgramStatus) -> dict[str, object]:
    program, installed = status.program, status.installed
    return {
        "name": program.name,
        "title": program.title,
        "installed": installed is not None,
        "path": str(installed.path) if installed else None,
        "version": installed.version if installed else None,
        "loggedIn": status.logged_in,
        "install": program.install,
    }


def _line(status: ProgramStatus) -> str:
    program, installed = status.program, status.installed
    if not installed:
        return f"  {program.name:<9} {painted(f'not installed: {program.install}', DIM)}"
    login = {True: ", logged in", False: f", not logged in. {program.log_in}.", None: ""}[status.logged_in]
    mark = painted("!", YELLOW) if status.logged_in is False else painted("✓", GREEN)
    return f"{mark} {program.name:<9} {installed.title}{login}"
