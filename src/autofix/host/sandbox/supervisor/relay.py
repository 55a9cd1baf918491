"""Listen inside the command's network namespace, and connect from outside it."""

import fcntl
import os
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from . import kernel

_GET_OWNING_USER_NAMESPACE = 0xB701


def carry_ports(process: int, ports: Sequence[int]) -> None:
    """Relay the ports. A socket stays in the namespace where it was made, so a helper goes in to make the listeners."""
    ports = sorted(set(ports))
    ours, theirs = socket.socketpair()
    if not (helper := os.fork()):
        try:
            _join_network(process)
            listeners = [_listen(port) for port in ports]
            socket.send_fds(theirs, [b"ready"], [listener.fileno() for listener in listeners])
        except OSError as error:
            theirs.sendall(str(error).encode())
        finally:
            os._exit(0)
    theirs.close()
    message, descriptors, _, _ = socket.recv_fds(ours, 1000, len(ports))
    os.waitpid(helper, 0)
    if len(descriptors) != len(ports):
        raise OSError(message.decode())
    for descriptor, port in zip(descriptors, ports, strict=True):
        _in_background(_serve, socket.socket(fileno=descriptor), port)


def _join_network(process: int) -> None:
    network = os.open(f"/proc/{process}/ns/net", os.O_RDONLY)
    owner = fcntl.ioctl(network, _GET_OWNING_USER_NAMESPACE)
    if not os.path.samestat(os.fstat(owner), os.stat("/proc/self/ns/user")):
        kernel.call("setns", owner, kernel.NEW_USER)
    kernel.call("setns", network, kernel.NEW_NETWORK)


def _listen(port: int) -> socket.socket:
    # The namespace has only a loopback, which may not be up yet; "any address" can be bound before it is.
    if socket.has_dualstack_ipv6():
        return socket.create_server(("", port), family=socket.AF_INET6, dualstack_ipv6=True)
    return socket.create_server(("", port))


def _serve(listener: socket.socket, port: int) -> None:
    while True:
        with suppress(ConnectionError):
            _in_background(_connect, listener.accept()[0], port)


def _connect(inside: socket.socket, port: int) -> None:
    with inside, suppress(OSError), _service(port) as outside:
        for end in (inside, outside):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        answers = _in_background(_copy, outside, inside)
        _copy(inside, outside)
        answers.join()


def _service(port: int) -> socket.socket:
    try:
        return socket.create_connection(("127.0.0.1", port))
    except ConnectionRefusedError:
        return socket.create_connection(("::1", port))


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(1 << 16):
            sink.sendall(chunk)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
