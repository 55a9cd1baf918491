"""The command `agents`."""

from autofix.agents.auto import ProgramStatus, best, find_programs
from autofix.cli.context import CliContext
from autofix.report.terminal import DIM, GREEN, YELLOW, painted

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
