"""End our process groups and remove our temp folders even if autofix is killed: one idle shell outlives it for that."""

import atexit
import functools
import os
import shlex
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

_held: set[int | Path] = set()
_lock = threading.Lock()


def watch(group_or_folder: int | Path) -> None:
    with _lock:
        _held.add(group_or_folder)
        _report()


def forget(group_or_folder: int | Path) -> None:
    with _lock:
        _held.discard(group_or_folder)
        _report()


def _report() -> None:
    if _shell().poll() is not None:
        _shell.cache_clear()
    pipe = _shell().stdin
    assert pipe
    with suppress(BrokenPipeError):
        pipe.write(os.fsencode(f"{shlex.join(map(str, _held))}\n"))


@functools.cache
def _shell() -> subprocess.Popen[bytes]:
    shell = subprocess.Popen(
        ["/bin/sh", Path(__file__).with_suffix(".sh")],
        cwd="/",
        env={"PATH": os.defpath},
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(shell.communicate)
    return shell
