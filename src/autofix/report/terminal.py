"""Render the parts of terminal output: colours, tables of facts, gates, patches and commands to type next."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import TextIO

from autofix.contracts.actions import GateLine
from autofix.contracts.gates import GateResult, GateStatus
from autofix.host.text import elapsed, shorten, visible

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "31", "32", "33", "36"
MARKS = {
    GateStatus.PASSED: ("✓", GREEN),
    GateStatus.FAILED: ("✗", RED),
    GateStatus.REVIEW: ("?", YELLOW),
    GateStatus.SKIPPED: ("-", DIM),
    GateStatus.ERROR: ("!", YELLOW),
}
_DETAIL_INDENT = " " * 24
_MOST_NOT_CHECKED = 20


def painted(text: str, *styles: str, on: TextIO | None = None) -> str:
    """Return the text with its control characters spelt out, and in colour if the stream shows colour."""
    in_colour = (on or sys.stdout).isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{';'.join(styles)}m{visible(text)}\x1b[0m" if styles and in_colour else visible(text)


def gate_line(gate: GateResult | GateLine, on: TextIO | None = None) -> str:
    """Render a gate as one aligned line, with more lines only if it did not pass."""
    mark, colour = MARKS[gate.status]
    seconds = "" if gate.status is GateStatus.SKIPPED else elapsed(gate.seconds)
    lines = gate.message.splitlines()
    if isinstance(gate, GateResult) and len(gate.evidence.findings) > 1:
        lines += [str(finding) for finding in gate.evidence.findings[:8] if finding.message not in gate.message]
    message = f"\n{_DETAIL_INDENT}".join(lines)
    styles = (DIM,) if gate.status is GateStatus.SKIPPED else ()
    name = f"{painted(mark, colour, on=on)} {gate.name:<11}"
    return f"  {name} {painted(f'{seconds:>6}', DIM, on=on)}  {painted(message, *styles, on=on)}"


def gate_table(gates: Sequence[GateResult], not_checked: Sequence[str]) -> str:
    """Render a line for each gate, and below them what was not checked."""
    lines = ["", *map(gate_line, gates)] if gates else []
    if not_checked:
        lines += ["", painted("Not checked", BOLD, YELLOW)]
        lines += [painted(f"  - {' '.join(shorten(item, 1000).split())}") for item in not_checked[:_MOST_NOT_CHECKED]]
    if more := len(not_checked[_MOST_NOT_CHECKED:]):
        lines.append(f"  - And {more:,} more, which `autofix report` names.")
    return "\n".join(lines)


def fact_table(facts: Mapping[str, object]) -> str:
    """Render names and values in two columns, without the empty values."""
    shown = {name: painted(str(value)) for name, value in facts.items() if value}
    width = max(map(len, shown), default=0) + 2
    rows = (painted(name.ljust(width), DIM) + value.replace("\n", "\n" + " " * width) for name, value in shown.items())
    return "\n".join(rows)


def next_steps(steps: Mapping[str, str]) -> str:
    """Render commands that the user can type next, each with its purpose as a shell comment."""
    width = max(map(len, steps), default=0)
    return "".join(f"\n{painted(step.ljust(width), CYAN)}  {painted(f'# {why}', DIM)}" for step, why in steps.items())


def coloured_patch(patch: str) -> str:
    colours = {"+": (GREEN,), "-": (RED,), "@": (CYAN,), "d": (BOLD,)}
    lines = (line.removesuffix("\r") for line in patch.removesuffix("\n").split("\n"))
    return "\n".join(painted(line, *colours.get(line[:1], ())) for line in lines)
