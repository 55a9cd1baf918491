"""Show each long run while it lasts, and keep its output if it does not finish."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.progress import Progress
from autofix.host import activity, files, stop
from autofix.host.redact import redact
from autofix.host.scanner import register_secrets
from autofix.host.text import plain
from autofix.lab.context import LabContext
from autofix.lab.run_notes import RUNNING, UNFINISHED_LOG

UPDATE_SECONDS = 1.0

_display: ContextVar[Progress | None] = ContextVar("display", default=None)


@contextmanager
def shown_on(progress: Progress) -> Iterator[None]:
    """Show the runs that start inside this block on this display."""
    token = _display.set(progress)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def watched(lab: LabContext, title: str) -> Iterator[None]:
    """Report the block's commands to the display and to `status`, and log their output if the block raises."""
    progress, name, ended = _display.get() or Progress(), secrets.token_hex(8), threading.Event()
    note = lab.folder / RUNNING / name

    def report(run: activity.Activity) -> None:
        started = time.monotonic()
        while not ended.wait(UPDATE_SECONDS):
            with suppress(OSError):  # a full disk or a closed terminal is the run's to report
                text = run.describe()
                progress.running(name, text, time.monotonic() - started)
                files.write_atomically(note, text)

    with activity.tracking(title) as run:
        reporter = threading.Thread(target=report, args=[run], daemon=True)
        reporter.start()
        try:
            yield
        except BaseException:
            with suppress(OSError, EnvironmentFault), stop.postponed():
                _log_unfinished(lab, run)
            raise
        finally:
            ended.set()
            reporter.join()
            progress.finished_running(name)
            note.unlink(missing_ok=True)


def _log_unfinished(lab: LabContext, run: activity.Activity) -> None:
    if not (output := plain(run.output.finish().decode(errors="replace"))):
        return
    register_secrets(lab.home, output)
    log = lab.folder / UNFINISHED_LOG
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as stream:
        stream.write(redact(f"== {time.strftime('%F %T')}, stopped. {run.describe()}{output}\n").encode())
