"""Keep a started test runner in its sandbox, and have it fork for each command, which is quicker than a new start.

The server prints `ready`, and then reads one line of JSON for each command. It passes on the command's output, followed
by the request's `end` and one byte with the exit code. If the command has left anything in the sandbox, the server
exits with that code instead, so that no run meets the remains of another.
"""

import json
import os
import secrets
import select
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from autofix.host import activity, stop, work
from autofix.host.capture import OUTPUT_LIMIT, Capture
from autofix.host.process import ProcessResult, RunningProcess
from autofix.host.sandbox.base import Confinement

_READY = b"ready\n"
_START_SECONDS = 30
_LIFE_SECONDS = 24 * 3600


class ForkServer:
    def __init__(self) -> None:
        # The sandbox dies with the thread that started it, and must not be stopped with the work that first needed it.
        self._thread = ThreadPoolExecutor(1)
        self._running = ExitStack()
        self._process: RunningProcess | None = None
        self._started_for: object = None
        self._served: set[str] = set()
        self._refused: list[Sequence[str]] = []

    def run(
        self,
        server: Sequence[str],
        confinement: Confinement,
        argv: Sequence[str],
        *,
        cwd: Path,
        timeout: float,
        env: Mapping[str, str],
        subject: str,
    ) -> ProcessResult | None:
        """Run the command in a fork of `server`, or return None if it needs a start of its own.

        Forks share their parent's hash seed, so a parent runs each `subject` only once, and repeats stay independent.
        """
        started = time.monotonic()
        # A folder that was made anew is not the one that the sandbox shows.
        folders = [path.stat().st_ino for path in confinement.access.writable]
        if (purpose := (server, confinement, folders)) != self._started_for:
            self._stop()
            if server in self._refused or not self._start(server, confinement, cwd, env):
                return None
            self._started_for = purpose
        if subject in self._served:
            return None
        self._served.add(subject)
        try:
            return self._ask(argv, cwd, env, started, timeout)
        except BaseException:
            self._stop()
            raise

    def close(self) -> None:
        if self._process:
            self._process.stdin.close()  # it then ends at once, without waiting to be told
        self._stop()
        self._thread.shutdown()

    def _start(self, server: Sequence[str], confinement: Confinement, cwd: Path, env: Mapping[str, str]) -> bool:
        talk = confinement.talk(server, cwd=cwd, timeout=_LIFE_SECONDS, env=env)
        self._process = self._thread.submit(self._running.enter_context, talk).result()
        if self._read(time.monotonic() + _START_SECONDS) != _READY:
            self._refused.append(server)
            self._stop()
        return self._process is not None

    def _ask(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], started: float, timeout: float
    ) -> ProcessResult:
        assert self._process
        end, watcher = secrets.token_hex(), activity.current()
        watcher.add_command(argv)
        output = Capture(OUTPUT_LIMIT, on_chunk=watcher.add_output)
        self._process.send(json.dumps({"argv": argv, "cwd": str(cwd), "env": env, "end": end}).encode() + b"\n")
        # The server writes its last words at once, and a pipe never splits so few bytes.
        while (chunk := self._read(started + timeout)) and not chunk[:-1].endswith(end.encode()):
            output.feed(chunk)
        if chunk:
            output.feed(chunk[: -len(end) - 1])
            code = chunk[-1]
        else:
            code = (self._process.finish() if chunk is None else self._process.wait()).exit_code
            self._stop()
        work.add(seconds := time.monotonic() - started)
        return ProcessResult(tuple(argv), code, output.finish(), b"", seconds, timed_out=chunk is None)

    def _read(self, deadline: float) -> bytes | None:
        """Return the next output, which is empty once the server has ended. Return None when time is up."""
        assert self._process
        while time.monotonic() < deadline:
            stop.check()
            if select.select([self._process.stdout], [], [], stop.POLL_SECONDS)[0]:
                return os.read(self._process.stdout.fileno(), 1 << 20)
        return None

    def _stop(self) -> None:
        self._running.close()
        self._process, self._started_for, self._served = None, None, set()
