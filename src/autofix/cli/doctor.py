"""The command `doctor`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from autofix.admin.doctor import run_checks
from autofix.cli.context import CliContext
from autofix.contracts.errors import Exit
from autofix.report.terminal import GREEN, RED, YELLOW, painted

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
