"""The Linux calls that Python 3.11 lacks."""

import ctypes
import os
import struct
from collections.abc import Iterator
from contextlib import suppress

NEW_MOUNTS, NEW_IPC, NEW_USER, NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x40000000
_SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 36, 38
_CAPABILITY_VERSION_3 = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: int | bytes | None) -> int:
    """Call a function of the C library, and raise OSError if it returns -1."""
    result: int = getattr(_libc, name)(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
    return result


def address_of(data: bytes) -> int:
    """Return the address of the bytes, for a C struct that points to them. It is valid while the caller keeps them."""
    return ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value or 0


def ephemeral_ports() -> range:
    with open("/proc/sys/net/ipv4/ip_local_port_range") as setting:
        low, high = map(int, setting.read().split())
    return range(low, high + 1)


def adopt_orphans() -> None:
    call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def give_up_privileges() -> None:
    """Drop all capabilities for good, so that not even root gets one back by starting a program."""
    call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))


def children() -> Iterator[int]:
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{name}/stat", "rb") as status:
            if status.read().rpartition(b")")[2].split()[1:2] == [b"%d" % os.getpid()]:
                yield int(name)
