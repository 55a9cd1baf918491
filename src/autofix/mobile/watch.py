"""Watch an app that was launched."""

import time
from collections.abc import Callable
from dataclasses import replace

from autofix.contracts.runs import Finding
from autofix.host import stop
from autofix.mobile.base import AppState, Watch

_POLL_SECONDS = 1.0


def watch_for(look: Watch, seconds: float, until: Callable[[AppState], bool] | None = None) -> AppState:
    """Poll the app until the time is up, it is gone, or `until` holds. Return its last state."""
    deadline = time.monotonic() + seconds
    while (seen := look()).alive:
        if time.monotonic() >= deadline or (until and until(seen)):
            return seen
        stop.sleep(_POLL_SECONDS)
    stop.sleep(_POLL_SECONDS)  # the report of a crash is written after it
    seen = look()
    exited = Finding(code="exited", message="The app's process ended without a crash report.")
    return replace(seen, alive=False, problems=seen.problems or [exited])
