"""Make or check some system calls on behalf of a command that has no namespaces. See seccomp_unotify(2).

Landlock cannot tell the command's own terminals and servers from the user's, so it refuses both. The supervisor can: it
opens the other end of a terminal that the command made, and moves the command's fixed TCP ports to free ones, where
they collide with neither the user's servers nor another run's. Landlock knows neither addresses nor file modes, so the
supervisor also ties an offline command's sockets to the loopback, connects an agent to other machines, and refuses a
change to the mode, owner or times of a file that is not the command's. Every other call goes on to Landlock unchanged.
"""

import errno
import fcntl
import os
import select
import socket
import struct
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from . import Jail, file_attributes, kernel, web

# By machine: its audit id, and the numbers of seccomp, ioctl, socket, bind and connect.
_MACHINES = {"x86_64": (0xC000003E, 317, 16, 41, 49, 42), "aarch64": (0xC00000B7, 277, 29, 198, 200, 203)}
_ARCHITECTURE, _SECCOMP, _IOCTL, _SOCKET, _BIND, _CONNECT = _MACHINES.get(os.uname().machine, (0, -1, 0, 0, 0, 0))
_IO_URING_SETUP = 425
_PIDFD_GETFD = 438
_OPEN_TERMINAL_PEER = 0x5441

_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x50000
_SET_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 8, 32
_RECEIVE, _SEND, _IS_VALID, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
_CONTINUE = 1
_INT = 0xFFFFFFFF
_REQUEST = struct.Struct("QI4xi12x6Q")
_FIRST_UNPRIVILEGED_PORT = 1024
_HOST_BYTES: dict[int, slice] = {socket.AF_INET: slice(4, 8), socket.AF_INET6: slice(8, 24)}
_LONGEST_ADDRESS = 128


class Broker:
    def __init__(self, jail: Jail, web_ports: Sequence[int]) -> None:
        """Let the jail's ports lead to the host. With None, the command has the host's network and no port is moved."""
        self._granted, self._rules = jail["ports"], jail["rules"]
        self._web_ports, self._name_servers = web_ports, web.name_servers() if web_ports else []
        self._ephemeral = kernel.ephemeral_ports()
        self._moved: dict[int, int] = {}
        self._binding = threading.Lock()
        self._ours, self._theirs = socket.socketpair()

    def intercept(self) -> None:
        """Have the kernel pass this process's calls to the supervisor. Call it in the command, once confined."""
        outcomes = dict.fromkeys(file_attributes.CALLS, _NOTIFY)
        outcomes[_IO_URING_SETUP] = _FAIL | errno.ENOSYS  # its requests pass no filter, and programs do without it
        if self._granted is not None:
            outcomes |= dict.fromkeys((_BIND, _CONNECT, *([] if self._web_ports else [_SOCKET])), _NOTIFY)
        program = [  # a jump names how many instructions it skips if equal, and if not
            (_LOAD, 0, 0, 4),  # the architecture
            (_JUMP_IF_EQUAL, 1, 0, _ARCHITECTURE),
            (_RETURN, 0, 0, _ALLOW),
            (_LOAD, 0, 0, 0),  # the number of the call
        ]
        for call, outcome in outcomes.items():
            program += [(_JUMP_IF_EQUAL, 0, 1, call), (_RETURN, 0, 0, outcome)]
        program += [
            (_JUMP_IF_EQUAL, 0, 3, _IOCTL),
            (_LOAD, 0, 0, 24),  # its second argument
            (_JUMP_IF_EQUAL, 0, 1, _OPEN_TERMINAL_PEER),
            (_RETURN, 0, 0, _NOTIFY),
            (_RETURN, 0, 0, _ALLOW),
        ]
        code = b"".join(struct.pack("HBBI", *instruction) for instruction in program)
        header = struct.pack("HP", len(program), kernel.address_of(code))
        # This fails where an outer sandbox already listens, and Landlock's own rules then decide alone.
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
                if request[2] == _CONNECT:  # only this call can take long
                    threading.Thread(target=self._answer, args=[listener, *request], daemon=True).start()
                else:
                    self._answer(listener, *request)

    def _answer(self, listener: int, key: int, thread: int, call: int, *arguments: int) -> None:
        descriptor, second, third = arguments[:3]
        result = None
        try:
            with suppress(OSError, ValueError, OverflowError):
                if call in file_attributes.CALLS:
                    allowed = file_attributes.may_change(thread, call, arguments, self._rules)
                    result = None if allowed else -errno.EACCES
                elif call == _SOCKET:
                    result = _socket_on_loopback(listener, key, descriptor & _INT, second & _INT, third & _INT)
                else:
                    with _opened(listener, key, thread, descriptor) as (file, memory):
                        if call == _IOCTL:
                            flags = third & (os.O_ACCMODE | os.O_NONBLOCK | os.O_CLOEXEC)
                            result = _open_peer(listener, key, file, flags)
                        else:
                            address = os.pread(memory, min(third & _INT, _LONGEST_ADDRESS), second)
                            result = self._use_port(call, file, address)
        finally:
            reply = (0, 0, _CONTINUE) if result is None else (max(result, 0), min(result, 0), 0)
            with suppress(OSError):
                kernel.call("ioctl", listener, _SEND, struct.pack("QqiI", key, *reply))

    def _use_port(self, call: int, file: int, address: bytes) -> int | None:
        """Bind or connect with our own copy of the address. Return 0, minus an errno, or None to leave it alone."""
        port = int.from_bytes(address[2:4], "big")
        with socket.socket(fileno=os.dup(file)) as own:
            if (host := _host(own.family, address)) is None:
                return None
            is_outward = call == _CONNECT and not web.is_this_machine(host)
            if is_outward and not self._web_ports:
                return -errno.ENETUNREACH  # at once, where its socket would wait in vain
            if own.type != socket.SOCK_STREAM:
                return None
            is_open = call == _CONNECT and web.is_open(host, port, self._web_ports, self._name_servers)
            if not is_open and (is_outward or not self._is_movable(host, port)):
                return -errno.ENETUNREACH if is_outward else None
            try:
                if is_open:
                    kernel.call("connect", file, address, len(address))
                elif call == _BIND:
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

    def _is_movable(self, host: web.Address, port: int) -> bool:
        is_fixed = port >= _FIRST_UNPRIVILEGED_PORT and port not in self._ephemeral
        return is_fixed and port not in (self._granted or ()) and web.is_this_machine(host)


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
        return _hand_over(listener, key, peer, flags)
    finally:
        os.close(peer)


def _socket_on_loopback(listener: int, key: int, family: int, kind: int, protocol: int) -> int | None:
    """Make a socket that is tied to the loopback interface."""
    if family not in _HOST_BYTES:
        return None
    if kind & ~(socket.SOCK_NONBLOCK | socket.SOCK_CLOEXEC) not in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
        return -errno.EPERM  # root's supervisor could make a raw one
    try:
        with socket.socket(family, kind, protocol) as made:
            made.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
            return _hand_over(listener, key, made.fileno(), kind)
    except OSError as error:
        return -(error.errno or errno.EIO)


def _hand_over(listener: int, key: int, file: int, flags: int) -> int:
    """Give the caller a copy of our descriptor, and return its number there."""
    return kernel.call("ioctl", listener, _ADD_DESCRIPTOR, struct.pack("Q4I", key, 0, file, 0, flags & os.O_CLOEXEC))


def _host(family: int, address: bytes) -> web.Address | None:
    is_internet = family in _HOST_BYTES and address[:2] == struct.pack("H", family)
    return web.parse(address[_HOST_BYTES[family]]) if is_internet else None


def _with_port(address: bytes, port: int) -> bytes:
    return address[:2] + port.to_bytes(2, "big") + address[4:]
