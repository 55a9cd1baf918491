"""Listen inside the command's network namespace, and connect from outside it."""

import fcntl
import os
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from . import kernel, web

_GET_OWNING_USER_NAMESPACE = 0xB701
_LARGEST_DATAGRAM, _LOOK_UP_SECONDS = 65535, 10

Connect = Callable[[str, int], socket.socket]


def carry_ports(process: int, host_ports: Sequence[int], web_ports: Sequence[int]) -> None:
    """Relay the ports. A socket stays in the namespace where it was made, so a helper goes in to make the listeners."""
    servers, family = web.name_servers() if web_ports else [], web.routed_family()
    ports = sorted({*host_ports, *web_ports, *([web.DNS] if servers else [])})
    ours, theirs = socket.socketpair()
    if not (helper := os.fork()):
        try:
            _join_network(process)
            if web_ports:
                web.route_all_to_loopback(family, servers)
            listeners = [*map(_listen, ports), *map(_listen_for_look_ups, servers)]
            socket.send_fds(theirs, [b"ready"], [listener.fileno() for listener in listeners])
        except OSError as error:
            theirs.sendall(str(error).encode())
        finally:
            os._exit(0)
    theirs.close()
    message, descriptors, _, _ = socket.recv_fds(ours, 1000, len(ports) + len(servers))
    os.waitpid(helper, 0)
    if len(descriptors) != len(ports) + len(servers):
        raise OSError(message.decode())

    def connect_outside(host: str, port: int) -> socket.socket:
        address = web.parse(host)
        if web.is_open(address, port, web_ports, servers):
            return socket.create_connection((str(address), port))
        if web.is_this_machine(address) and port in host_ports:
            return _service(port)
        raise ConnectionRefusedError

    for descriptor in descriptors[: len(ports)]:
        _in_background(_serve, socket.socket(fileno=descriptor), connect_outside)
    for descriptor in descriptors[len(ports) :]:
        _in_background(_serve_look_ups, socket.socket(fileno=descriptor))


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


def _listen_for_look_ups(server: web.Address) -> socket.socket:
    listener = socket.socket(web.family_of(server), socket.SOCK_DGRAM)
    listener.bind((str(server), web.DNS))
    return listener


def _serve_look_ups(listener: socket.socket) -> None:
    while True:
        with suppress(ConnectionError):
            _in_background(_look_up, listener, *listener.recvfrom(_LARGEST_DATAGRAM))


def _look_up(listener: socket.socket, question: bytes, asker: tuple[str, int]) -> None:
    with suppress(OSError), socket.socket(listener.family, socket.SOCK_DGRAM) as outside:
        outside.settimeout(_LOOK_UP_SECONDS)
        outside.connect(listener.getsockname())
        outside.send(question)
        listener.sendto(outside.recv(_LARGEST_DATAGRAM), asker)


def _serve(listener: socket.socket, connect_outside: Connect) -> None:
    while True:
        with suppress(ConnectionError):
            _in_background(_connect, listener.accept()[0], connect_outside)


def _connect(inside: socket.socket, connect_outside: Connect) -> None:
    with inside, suppress(OSError), connect_outside(*inside.getsockname()[:2]) as outside:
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
