"""The one way to run a process: argv only, with a time limit, capped output and no surviving child."""

import fcntl
import os
import selectors
import signal
import subprocess
import tempfile
import termios
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from autofix.contracts.errors import EnvironmentFault
from autofix.host import cleanup, scratch, stop, terminal, work
from autofix.host.capture import OUTPUT_LIMIT, Capture

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
GRACE_SECONDS = 5.0
_PIPE = subprocess.PIPE

_Readers = Mapping[int, Callable[[bytes], object]]


@dataclass(frozen=True)
class ProcessResult:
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


@dataclass(frozen=True)
class RunningProcess:
    """A running program with its pipes. They close when it ends, times out or is stopped, so no read waits for ever."""

    stdin: IO[bytes]
    stdout: IO[bytes]
    _outcome: Future[ProcessResult]
    _dismissed: threading.Event

    def send(self, data: bytes) -> None:
        """Write to the program's stdin. If it has ended, the data is dropped and its `stdout` reads as finished."""
        with suppress(BrokenPipeError):
            self.stdin.write(data)
            self.stdin.flush()

    def wait(self) -> ProcessResult:
        """Wait until the program has ended. The result has its stderr, and no stdout."""
        return self._outcome.result()

    def finish(self) -> ProcessResult:
        """End the program if it still runs, and return its result."""
        self._dismissed.set()
        return self.wait()


def run(
    argv: Sequence[str | Path],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    stdin: bytes = b"",
    limit: int | None = OUTPUT_LIMIT,
    on_line: Callable[[bytes], None] | None = None,
    on_output: Callable[[bytes], None] | None = None,
) -> ProcessResult:
    """Run to the end. `limit` caps what is kept of each stream; `on_line` sees stdout as it comes, `on_output` both."""
    stdout, stderr = Capture(limit, on_line, on_output), Capture(OUTPUT_LIMIT, on_chunk=on_output)
    # A file, unlike a pipe, cannot block on a child that never reads it.
    with tempfile.TemporaryFile(dir=scratch.root()) as source:
        source.write(stdin)
        source.seek(0)
        with _Child(argv, cwd, env, stdin=source, stdout=_PIPE, stderr=_PIPE) as child:
            readers = {child.pipe("stdout").fileno(): stdout.feed, child.pipe("stderr").fileno(): stderr.feed}
            child.follow(readers, timeout)
    return child.outcome(stdout.finish(), stderr.finish())


@contextmanager
def talk(argv: Sequence[str | Path], *, cwd: Path, env: Mapping[str, str], timeout: float) -> Iterator[RunningProcess]:
    """Run a program for the length of the block, at most `timeout` seconds, with its stdin and stdout at hand."""
    stderr, dismissed = Capture(OUTPUT_LIMIT), threading.Event()
    with _Child(argv, cwd, env, stdin=_PIPE, stdout=_PIPE, stderr=_PIPE) as child, ThreadPoolExecutor(1) as pool:

        def watch() -> ProcessResult:
            child.follow({child.pipe("stderr").fileno(): stderr.feed}, timeout, done=dismissed.is_set)
            return child.outcome(b"", stderr.finish())

        outcome = pool.submit(copy_context().run, watch)
        running = RunningProcess(child.pipe("stdin"), child.pipe("stdout"), outcome, dismissed)
        try:
            yield running
        finally:
            running.finish()


def attach(argv: Sequence[str | Path], *, cwd: Path, env: Mapping[str, str], timeout: float) -> ProcessResult:
    """Run to the end with the user at the keyboard. Nothing is captured."""
    with terminal.relayed() as relay:
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), relay.program_side)
        with _Child(argv, cwd, env, preexec_fn=_take_terminal, **streams) as child:
            child.follow(relay.readers, timeout, each_turn=relay.catch_up)
    return child.outcome(b"", b"")


def _take_terminal() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class _Child:
    """A process in a session of its own, so that it lacks the user's terminal and its whole group can be ended."""

    def __init__(self, argv: Sequence[str | Path], cwd: Path, env: Mapping[str, str], **options: Any) -> None:
        self._argv = tuple(map(str, argv))
        self._started = time.monotonic()
        self._timed_out = self._ended = False
        try:
            self._process = subprocess.Popen(self._argv, cwd=cwd, env=env, start_new_session=True, **options)
        except OSError as error:
            raise _not_started(self._argv[0], cwd, error) from error

    def __enter__(self) -> "_Child":
        cleanup.watch(self._process.pid)
        return self

    def __exit__(self, *_: object) -> None:
        self._end()
        with suppress(BrokenPipeError):
            self._process.__exit__(None, None, None)

    def pipe(self, name: str) -> IO[bytes]:
        stream: IO[bytes] = getattr(self._process, name)
        return stream

    def outcome(self, stdout: bytes, stderr: bytes) -> ProcessResult:
        seconds = time.monotonic() - self._started
        work.add(seconds)
        return ProcessResult(self._argv, self._process.returncode, stdout, stderr, seconds, self._timed_out)

    def follow(
        self,
        readers: _Readers,
        timeout: float,
        done: Callable[[], bool] = lambda: False,
        each_turn: Callable[[], None] = lambda: None,
    ) -> None:
        """Hand what each descriptor gives to its reader, until the process has ended or has to."""
        next_check = self._started + stop.POLL_SECONDS
        with selectors.DefaultSelector() as selector:
            for descriptor, reader in readers.items():
                selector.register(descriptor, selectors.EVENT_READ, reader)
            try:
                while self._process.poll() is None and not done():
                    if (now := time.monotonic()) >= self._started + timeout:
                        self._timed_out = True
                        break
                    if now >= next_check:
                        stop.check()
                        next_check = now + stop.POLL_SECONDS
                    each_turn()
                    if selector.get_map():
                        _read(selector, stop.POLL_SECONDS)
                    else:
                        self._wait(stop.POLL_SECONDS)
            finally:
                self._end()
            # What is left in the pipes, but not all that a process which left the group may go on writing.
            last_read = time.monotonic() + GRACE_SECONDS
            while _read(selector, 0) and time.monotonic() < last_read:
                pass

    def _wait(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)

    def _end(self) -> None:
        if self._ended:
            return
        try:
            if self._process.poll() is None:
                self._signal(signal.SIGTERM)
                self._wait(GRACE_SECONDS)
        finally:
            self._signal(signal.SIGKILL)
            self._process.wait()
            self._ended = True
            cleanup.forget(self._process.pid)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)


def _read(selector: selectors.BaseSelector, seconds: float) -> bool:
    ready = selector.select(seconds)
    for key, _ in ready:
        if chunk := os.read(key.fd, 1 << 16):
            key.data(chunk)
        else:
            selector.unregister(key.fd)
    return bool(ready)


def _not_started(program: str, cwd: Path, error: OSError) -> EnvironmentFault:
    if not cwd.is_dir():
        return EnvironmentFault("folder_missing", f"Could not start {program}: the folder {cwd} is gone. Try again.")
    remedy = " Install it or put it on PATH." if isinstance(error, FileNotFoundError) else ""
    return EnvironmentFault("tool_missing", f"Could not start {program}: {error.strerror}.{remedy}")
