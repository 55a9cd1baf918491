"""End our process groups even if autofix is killed outright: one idle shell outlives it for that purpose."""

import atexit
import functools
import os
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

_groups: set[int] = set()
_lock = threading.Lock()


def watch(group: int) -> None:
    with _lock:
        _groups.add(group)
        _report()


def forget(group: int) -> None:
    with _lock:
        _groups.discard(group)
        _report()


def _report() -> None:
    if _shell().poll() is not None:
        _shell.cache_clear()
    pipe = _shell().stdin
    assert pipe
    with suppress(BrokenPipeError):
        pipe.write(f"{' '.join(map(str, _groups))}\n".encode())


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
