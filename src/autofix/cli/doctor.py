"""The commands `doctor` and `agents`, which say what this machine has."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Option

from autofix.admin.doctor import Check, run_checks
from autofix.agents.auto import ProgramStatus, best, find_programs
from autofix.cli.context import CliContext
from autofix.cli.options import AgentOptions, DeviceOptions, SandboxName
from autofix.config.settings import DeviceChoice
from autofix.contracts.errors import Exit, InputError
from autofix.host.sandbox import choose_sandbox
from autofix.host.text import visible
from autofix.report.terminal import DIM, GREEN, RED, YELLOW, painted

_MARKS = {"ok": ("✓", GREEN), "warning": ("!", YELLOW), "problem": ("✗", RED)}


def doctor(
    cli: CliContext,
    agent: AgentOptions,
    device: DeviceOptions,
    source_path: Annotated[Path, Option(metavar="FOLDER", help="The project.")] = Path(),
    sandbox: SandboxName = None,
    self_test: Annotated[
        bool, Option("--self-test", help="Prove a tiny fix with each toolchain, and try a named agent or device.")
    ] = False,
) -> int:
    """Check this machine, and say how to install or fix what is missing."""
    if agent.are_given and not self_test:
        raise InputError("usage", "`doctor` starts an agent only in its self-test. Add --self-test.")
    request = device.device_request
    checks = _shown(cli, run_checks(cli.home, source_path, sandbox, request.choice))
    report = {}
    if self_test:
        from autofix.admin.self_test import run_trials, summary  # imported late, so that a plain `doctor` is quick

        if any(check.name == "sandbox" and check.status == "ok" for check in checks):
            config = cli.load_config()
            choice = agent.over(config.agent) if agent.are_given else None
            named = request if request.choice != DeviceChoice() and not request.no_device else None
            cli.warn("Running the self-test...")
            chosen = choose_sandbox(sandbox or config.sandbox).sandbox
            checks += _shown(cli, run_trials(cli.home, chosen, choice, source_path, named))
        report = {"summary": summary(checks)}
    is_sound = all(check.status != "problem" for check in checks)
    if cli.as_json:
        cli.emit({"ok": is_sound, "checks": checks, **report})
    elif report:
        print(f"\nFor a bug report:\n\n{visible(report['summary'])}")
    return Exit.OK if is_sound else Exit.ENVIRONMENT


def _shown(cli: CliContext, checks: Iterable[Check]) -> list[Check]:
    """Print each check as it ends, and return them all."""
    done = []
    for check in checks:
        done.append(check)
        if not cli.as_json:
            message = check.message.replace("\n", "\n" + " " * 15)
            print(f"{painted(*_MARKS[check.status])} {check.name:<12} {painted(message)}", flush=True)
    return done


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
