"""Watch processes from outside."""

import os
import select

PATIENCE = 30


class Pulse:
    """A named pipe that a process writes to and keeps open. It reads as ended once every holder is gone."""

    def __init__(self, folder):
        os.mkfifo(folder / "pulse")
        self._pipe = os.fdopen(os.open(folder / "pulse", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0)

    def started(self):
        return bool(self._next())

    def ended(self):
        with self._pipe:
            return self._next() == b""

    def _next(self):
        return self._pipe.read(100) if select.select([self._pipe], [], [], PATIENCE)[0] else None


def read_until(descriptor, wanted):
    seen = b""
    while wanted not in seen and select.select([descriptor], [], [], PATIENCE)[0]:
        seen += os.read(descriptor, 1000)
    return seen
