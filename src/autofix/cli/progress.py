"""Show work in progress on stderr: live at a terminal, and as plain lines elsewhere."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, cast

from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.progress import Progress
from autofix.host.terminal import typed_line
from autofix.host.text import elapsed, visible
from autofix.proof.gate_table import GATES
from autofix.report.activities import WORK_IN_WORDS
from autofix.report.terminal import DIM, gate_line, painted

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

_SHORTEST_FORECAST = 10  # seconds
_FIRST_LINE_SECONDS, _NEXT_LINE_SECONDS = 10, 30


@contextmanager
def showing_progress(*, live: bool = True, gates: bool = True) -> Iterator[Progress]:
    """Yield a progress display. Turn `live` off if an agent needs the terminal. `gates` prints each failed gate."""
    if not (live and sys.stderr.isatty()):
        yield PlainProgress(gates)
        return
    from rich.console import Console

    display = LiveProgress(Console(stderr=True), gates)
    display.show()
    try:
        yield display
    finally:
        display.hide()


class PlainProgress(Progress):
    def __init__(self, gates: bool = True) -> None:
        self._shows_gates = gates
        self._one_question = threading.Lock()
        self._next_line_at: dict[str, float] = {}
        self.attended = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()

    def confirm(self, question: str) -> bool:
        with self._one_question:
            return self._ask(f"{visible(question)} [y/N] ").strip().lower() in ("y", "yes")

    def say(self, message: str) -> None:
        self._write(painted(message, DIM, on=sys.stderr))

    def began(self, work: str) -> None:
        if work not in GATES:
            self.say(f"{WORK_IN_WORDS.get(work, work)}...")

    def expects(self, work: str, seconds: float) -> None:
        if seconds >= _SHORTEST_FORECAST:
            self._forecast(work, f"about {elapsed(seconds)}")

    def running(self, run: str, text: str, seconds: float) -> None:
        if seconds >= self._next_line_at.get(run, _FIRST_LINE_SECONDS):
            self._next_line_at[run] = seconds + _NEXT_LINE_SECONDS
            self.say(f"{text} ({elapsed(seconds)})")

    def finished_running(self, run: str) -> None:
        self._next_line_at.pop(run, None)

    def judged(self, gate: GateResult) -> None:
        if self._shows_gates and gate.status is GateStatus.FAILED:
            self._write(gate_line(gate, on=sys.stderr))

    def _forecast(self, work: str, length: str) -> None:
        self.say(f"The {work} gate should take {length}...")

    def _ask(self, question: str) -> str:
        print(question, end="", file=sys.stderr, flush=True)
        return typed_line()

    def _write(self, line: str) -> None:
        sys.stderr.write(f"{line}\n")


class LiveProgress(PlainProgress):
    def __init__(self, console: "Console", gates: bool) -> None:
        from rich.spinner import Spinner

        super().__init__(gates)
        self._console = console
        self._spinner = Spinner("dots", style="cyan")
        self._running: dict[str, tuple[float, str]] = {}
        self._gates: dict[str, GateResult] = {}
        self._runs: dict[str, str] = {}
        self._lock = threading.Lock()
        self._shown = ExitStack()

    def show(self) -> None:
        from rich.live import Live

        # A new one each time: a restarted one erases as many lines as it last drew.
        live = Live(console=self._console, get_renderable=self.render, transient=True, refresh_per_second=8)
        self._shown.enter_context(live)

    def hide(self) -> None:
        self._shown.close()

    def began(self, work: str) -> None:
        with self._lock:
            self._running[work] = (time.monotonic(), WORK_IN_WORDS.get(work, ""))
            self._gates.pop(work, None)

    def doing(self, work: str, activity: str) -> None:
        with self._lock:
            if work in self._running:
                self._running[work] = (self._running[work][0], visible(activity.strip().partition("\n")[0]))

    def running(self, run: str, text: str, seconds: float) -> None:
        with self._lock:
            self._runs[run] = text

    def finished_running(self, run: str) -> None:
        with self._lock:
            self._runs.pop(run, None)

    def ended(self, work: str) -> None:
        with self._lock:
            self._running.pop(work, None)

    def judged(self, gate: GateResult) -> None:
        super().judged(gate)
        if gate.status is GateStatus.PASSED:
            with self._lock:
                self._gates[gate.name] = gate

    def render(self) -> "RenderableType":
        from rich.console import Group
        from rich.text import Text

        now = time.monotonic()
        spinner = cast(Text, self._spinner.render(now))
        with self._lock:
            rows = [Text.from_ansi(gate_line(self._gates[name], sys.stderr)) for name in GATES if name in self._gates]
            rows += [
                Text.assemble("  ", spinner, f" {work:<11} ", (f"{elapsed(now - since):>6}  {what}", "dim"))
                for work, (since, what) in self._running.items()
            ]
            rows += [Text(f"    {text}", "dim") for text in self._runs.values()]
        for row in rows:
            row.no_wrap, row.overflow = True, "ellipsis"
        return Group(*rows)

    def _forecast(self, work: str, length: str) -> None:
        self.doing(work, f"of {length}")

    def _ask(self, question: str) -> str:
        self.hide()
        try:
            return super()._ask(question)
        finally:
            self.show()

    def _write(self, line: str) -> None:
        from rich.text import Text

        self._console.print(Text.from_ansi(line), soft_wrap=True)
