"""Make three system calls on behalf of a command that has no namespaces. See seccomp_unotify(2).

Landlock cannot tell the command's own terminals and servers from the user's, so it refuses both. The supervisor can: it
opens the other end of a terminal that the command made, and moves the command's fixed TCP ports to free ones, where
they collide with neither the user's servers nor another run's. Every other call goes on to Landlock unchanged.
"""

import errno
import fcntl
import ipaddress
import os
import select
import socket
import struct
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from . import kernel

# By machine: its audit id, and the numbers of seccomp, ioctl, bind and connect.
_MACHINES = {"x86_64": (0xC000003E, 317, 16, 49, 42), "aarch64": (0xC00000B7, 277, 29, 200, 203)}
_ARCHITECTURE, _SECCOMP, _IOCTL, _BIND, _CONNECT = _MACHINES.get(os.uname().machine, (0, -1, 0, 0, 0))
_PIDFD_GETFD = 438
_OPEN_TERMINAL_PEER = 0x5441

_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_SET_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 8, 32
_RECEIVE, _SEND, _IS_VALID, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
_CONTINUE = 1
_REQUEST = struct.Struct("QI4xi12x3Q24x")
_FIRST_UNPRIVILEGED_PORT = 1024
_HOST_BYTES: dict[int, slice] = {socket.AF_INET: slice(4, 8), socket.AF_INET6: slice(8, 24)}
_LONGEST_ADDRESS = 128


class Broker:
    def __init__(self, granted_ports: Sequence[int] | None) -> None:
        """Let `granted_ports` lead to the host. With None, the command has the host's network and no port is moved."""
        self._granted = granted_ports
        self._ephemeral = kernel.ephemeral_ports()
        self._moved: dict[int, int] = {}
        self._binding = threading.Lock()
        self._ours, self._theirs = socket.socketpair()

    def intercept(self) -> None:
        """Have the kernel pass this process's calls to the supervisor. Call it in the command, once confined."""
        outcome = _ALLOW if self._granted is None else _NOTIFY
        program = (  # a jump names how many instructions it skips if equal, and if not
            (_LOAD, 0, 0, 4),  # the architecture
            (_JUMP_IF_EQUAL, 0, 7, _ARCHITECTURE),
            (_LOAD, 0, 0, 0),  # the number of the call
            (_JUMP_IF_EQUAL, 6, 0, _BIND),
            (_JUMP_IF_EQUAL, 5, 0, _CONNECT),
            (_JUMP_IF_EQUAL, 0, 3, _IOCTL),
            (_LOAD, 0, 0, 24),  # its second argument
            (_JUMP_IF_EQUAL, 0, 1, _OPEN_TERMINAL_PEER),
            (_RETURN, 0, 0, _NOTIFY),
            (_RETURN, 0, 0, _ALLOW),
            (_RETURN, 0, 0, outcome),  # of bind and connect
        )
        code = b"".join(struct.pack("HBBI", *instruction) for instruction in program)
        header = struct.pack("HP", len(program), kernel.address_of(code))
        # This fails where an outer sandbox already listens. Landlock then refuses these calls, which is safe.
        with suppress(OSError):
            listener = kernel.call("syscall", _SECCOMP, _SET_FILTER, _NEW_LISTENER | _WAIT_KILLABLE, header)
            socket.send_fds(self._theirs, [b"ready"], [listener])

    def serve(self) -> None:
        """Answer the command's calls in the background. Call it in the supervisor, after the fork."""
        self._theirs.close()
        for listener in socket.recv_fds(self._ours, 8, 1)[1]:
            threading.Thread(target=self._receive, args=[listener], daemon=True).start()

    def _receive(self, listener: int) -> None:
        events = select.poll()
        events.register(listener, select.POLLIN)
        while not events.poll()[0][1] & select.POLLHUP:
            with suppress(OSError):  # the caller was killed
                request = _REQUEST.unpack(fcntl.ioctl(listener, _RECEIVE, bytes(_REQUEST.size)))
                threading.Thread(target=self._answer, args=[listener, *request], daemon=True).start()

    def _answer(
        self, listener: int, key: int, thread: int, call: int, descriptor: int, second: int, third: int
    ) -> None:
        result = None
        try:
            with suppress(OSError, ValueError, OverflowError), _opened(listener, key, thread, descriptor) as opened:
                file, memory = opened
                if call == _IOCTL:
                    result = _open_peer(listener, key, file, third & (os.O_ACCMODE | os.O_NONBLOCK | os.O_CLOEXEC))
                else:
                    address = os.pread(memory, min(third & 0xFFFFFFFF, _LONGEST_ADDRESS), second)
                    result = self._use_port(call, file, address)
        finally:
            reply = (0, 0, _CONTINUE) if result is None else (max(result, 0), min(result, 0), 0)
            with suppress(OSError):
                kernel.call("ioctl", listener, _SEND, struct.pack("QqiI", key, *reply))

    def _use_port(self, call: int, file: int, address: bytes) -> int | None:
        """Bind or connect with our own copy of the address. Return 0, minus an errno, or None to leave it alone."""
        port = int.from_bytes(address[2:4], "big")
        if port < _FIRST_UNPRIVILEGED_PORT or port in self._ephemeral or port in (self._granted or ()):
            return None
        with socket.socket(fileno=os.dup(file)) as own:
            if own.type != socket.SOCK_STREAM or not _is_this_machine(own.family, address):
                return None
            try:
                if call == _BIND:
                    with self._binding:
                        kernel.call("bind", file, _with_port(address, self._moved.get(port, 0)), len(address))
                        self._moved[port] = own.getsockname()[1]
                elif port in self._moved:
                    kernel.call("connect", file, _with_port(address, self._moved[port]), len(address))
                else:
                    return -errno.ECONNREFUSED
            except OSError as error:
                return -(error.errno or errno.EIO)
        return 0


@contextmanager
def _opened(listener: int, key: int, thread: int, descriptor: int) -> Iterator[tuple[int, int]]:
    """Give our own descriptors for the file that the call is about, and for the caller's memory."""
    with ExitStack() as stack:

        def closing(opened: int) -> int:
            stack.callback(os.close, opened)
            return opened

        with open(f"/proc/{thread}/status", "rb") as status:
            process = closing(os.pidfd_open(next(int(line[5:]) for line in status if line.startswith(b"Tgid:"))))
        memory = closing(os.open(f"/proc/{thread}/mem", os.O_RDONLY))
        kernel.call("ioctl", listener, _IS_VALID, struct.pack("Q", key))  # the id has not gone to another process
        yield closing(kernel.call("syscall", _PIDFD_GETFD, process, descriptor, 0)), memory


def _open_peer(listener: int, key: int, terminal: int, flags: int) -> int:
    peer = kernel.call("ioctl", terminal, _OPEN_TERMINAL_PEER, flags | os.O_NOCTTY)
    try:
        return kernel.call(
            "ioctl", listener, _ADD_DESCRIPTOR, struct.pack("Q4I", key, 0, peer, 0, flags & os.O_CLOEXEC)
        )
    finally:
        os.close(peer)


def _is_this_machine(family: int, address: bytes) -> bool:
    if family not in _HOST_BYTES or address[:2] != struct.pack("H", family):
        return False
    host = ipaddress.ip_address(address[_HOST_BYTES[family]])
    host = getattr(host, "ipv4_mapped", None) or host
    return host.is_loopback or host.is_unspecified


def _with_port(address: bytes, port: int) -> bytes:
    return address[:2] + port.to_bytes(2, "big") + address[4:]
