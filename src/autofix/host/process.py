"""The one way to run a process: argv only, with a time limit, capped output and no surviving child."""

import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault
from autofix.host import stop

OUTPUT_LIMIT = 4 * 1024 * 1024
GRACE_SECONDS = 2.0


@dataclass(frozen=True)
class Completed:
    argv: tuple[str, ...]
    exit_code: int
    stdout: bytes
    stderr: bytes
    seconds: float
    timed_out: bool

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out

    @property
    def output(self) -> str:
        return (self.stdout + self.stderr).decode(errors="replace")


class _Capture:
    """Keeps the head and the tail of a stream, and says how much fell out between them."""

    def __init__(self, limit: int | None, on_line: Callable[[bytes], None] | None = None) -> None:
        self._half = None if limit is None else limit // 2
        self._on_line = on_line
        self._data = bytearray()
        self._line = bytearray()
        self._cut = 0

    def feed(self, chunk: bytes) -> None:
        self._data += chunk
        if self._half is not None and len(self._data) > 4 * self._half:
            self._trim(self._half)
        if self._on_line:
            self._line += chunk
            if b"\n" in chunk or len(self._line) > OUTPUT_LIMIT:
                *lines, rest = bytes(self._line).split(b"\n")
                self._line = bytearray(rest if len(rest) <= OUTPUT_LIMIT else b"")
                for line in lines:
                    self._on_line(line)

    def finish(self) -> bytes:
        if self._on_line and self._line:
            self._on_line(bytes(self._line))
        if self._half is not None and (self._cut or len(self._data) > 2 * self._half):
            self._trim(self._half)
            self._data[self._half : self._half] = f"\n[{self._cut} bytes cut]\n".encode()
        return bytes(self._data)

    def _trim(self, half: int) -> None:
        self._cut += len(self._data) - 2 * half
        del self._data[half:-half]


def run(
    argv: Sequence[str | Path],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    stdin: bytes = b"",
    limit: int | None = OUTPUT_LIMIT,
    on_line: Callable[[bytes], None] | None = None,
) -> Completed:
    """Run to the end. `limit` caps what is kept of each stream; `on_line` sees all of stdout as it comes."""
    words = tuple(map(str, argv))
    started = time.monotonic()
    stdout, stderr = _Capture(limit, on_line), _Capture(OUTPUT_LIMIT)
    with _start(words, cwd, env, stdin) as child:
        try:
            finished = _pump(child, stdout, stderr, started + timeout)
        finally:
            _end_group(child)
    seconds = time.monotonic() - started
    return Completed(words, child.returncode, stdout.finish(), stderr.finish(), seconds, timed_out=not finished)


def _start(argv: tuple[str, ...], cwd: Path, env: Mapping[str, str], stdin: bytes) -> subprocess.Popen[bytes]:
    # A file, unlike a pipe, cannot block on a child that never reads it.
    with tempfile.TemporaryFile() as source:
        source.write(stdin)
        source.seek(0)
        try:
            return subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise EnvironmentFault(
                "tool_missing", f"Could not start {argv[0]}: {error.strerror}. Install it or put it on PATH."
            ) from error


def _pump(child: subprocess.Popen[bytes], stdout: _Capture, stderr: _Capture, deadline: float) -> bool:
    """Read until the child has ended. False if the deadline came first."""
    assert child.stdout
    assert child.stderr
    next_check = time.monotonic() + stop.POLL_SECONDS
    with selectors.DefaultSelector() as selector:
        selector.register(child.stdout, selectors.EVENT_READ, stdout)
        selector.register(child.stderr, selectors.EVENT_READ, stderr)
        while (now := time.monotonic()) < deadline:
            if now >= next_check:
                stop.check()
                next_check = now + stop.POLL_SECONDS
            ended = child.poll() is not None
            if ended:
                _end_group(child)  # a grandchild would hold the pipes open
            if not selector.get_map():
                with suppress(subprocess.TimeoutExpired):
                    child.wait(stop.POLL_SECONDS)
                    return True
                continue
            ready = selector.select(0 if ended else stop.POLL_SECONDS)
            if ended and not ready:
                return True
            for key, _ in ready:
                if chunk := os.read(key.fd, 1 << 16):
                    key.data.feed(chunk)
                else:
                    selector.unregister(key.fileobj)
    return False


def _end_group(child: subprocess.Popen[bytes]) -> None:
    if child.poll() is None:
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(child.pid, signal.SIGTERM)
            child.wait(GRACE_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
