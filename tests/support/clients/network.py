"""A network namespace that has only loopback."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import tools

CLONE_NEWNET = 0x40000000
SIOCSIFFLAGS = 0x8914
IFF_UP = 1


@contextmanager
def loopback_only():
    """Move this thread, and so every thread and process that it starts, into one. Needs root on Linux."""
    libc = ctypes.CDLL(None, use_errno=True)
    if sys.platform != "linux":
        pytest.skip("network namespaces need Linux")
    with Path("/proc/thread-self/ns/net").open() as outside:
        if libc.unshare(CLONE_NEWNET):
            reason = f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}"
            (pytest.fail if tools.IN_CI else pytest.skip)(reason)
        try:
            with socket.socket() as handle:
                fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
            assert [name for _, name in socket.if_nameindex()] == ["lo"]
            yield
        finally:
            assert libc.setns(outside.fileno(), CLONE_NEWNET) == 0
