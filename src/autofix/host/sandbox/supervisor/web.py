"""Say which addresses belong to other machines, and lead all of them to a network namespace's own loopback.

A connection then ends at the relay, which sees the address that it was meant for. So programs need no proxy setting.
"""

import fcntl
import ipaddress
import os
import socket
import struct
import time
from collections.abc import Sequence
from contextlib import suppress

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

DNS = 53
# Most clouds hand out an instance's role at a link-local address. These are the others'.
_METADATA = ("100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32", "fd00:ec2::/32", "fd20:ce::254/128")
_PLACEHOLDER = {socket.AF_INET: "192.0.0.8", socket.AF_INET6: "100::1"}

_GET_INTERFACE_FLAGS, _UP, _LOOPBACK = 0x8913, 1, 1
_NEW_ADDRESS, _NEW_ROUTE = 20, 24
_REQUEST_ACK_REPLACE_CREATE = 1 | 4 | 0x100 | 0x400
_ADDRESS_ATTRIBUTE, _INTERFACE_ATTRIBUTE, _USABLE_AT_ONCE = 2, 4, 2
_LOCAL_TABLE, _BOOT_PROTOCOL, _HOST_SCOPE, _LOCAL_ROUTE = 255, 3, 254, 2
_PATIENCE_SECONDS = 30


def parse(host: str | bytes) -> Address:
    address = ipaddress.ip_address(host)
    return getattr(address, "ipv4_mapped", None) or address


def is_this_machine(address: Address) -> bool:
    return address.is_loopback or address.is_unspecified


def is_open(address: Address, port: int, web_ports: Sequence[int], name_servers: Sequence[Address]) -> bool:
    """Tell whether a command with these web ports may connect there. The loopback and metadata services are closed."""
    if port == DNS and address in name_servers:
        return bool(web_ports)
    if is_this_machine(address) or address.is_link_local:
        return False
    return port in web_ports and not any(address in ipaddress.ip_network(each) for each in _METADATA)


def name_servers() -> list[Address]:
    found = []
    for row in _table("/etc/resolv.conf"):
        with suppress(ValueError):
            found += [parse(row[1])] if row[:1] == ["nameserver"] and row[1:] and "%" not in row[1] else []
    return list(dict.fromkeys(found)) or [parse("127.0.0.1")]


def family_of(address: Address) -> socket.AddressFamily:
    return socket.AF_INET if address.version == 4 else socket.AF_INET6


def routed_family() -> socket.AddressFamily:
    """Choose one IP version. The relay accepts before it connects, so a client could not fall back to the other."""
    has_four = any(row[1:2] == ["00000000"] for row in _table("/proc/net/route"))
    has_six = any(row[1] == "00" and row[-1] != "lo" for row in _table("/proc/net/ipv6_route"))
    return socket.AF_INET6 if has_six and not has_four else socket.AF_INET


def route_all_to_loopback(family: socket.AddressFamily, servers: Sequence[Address]) -> None:
    """Set the routes. Call it inside the command's network namespace."""
    _wait_for_loopback()
    # Without an address besides the loopback's, a name look-up leaves out that IP version.
    for address in (parse(_PLACEHOLDER[family]), *(server for server in servers if not is_this_machine(server))):
        header = struct.pack("BBBBI", family_of(address), address.max_prefixlen, _USABLE_AT_ONCE, 0, _LOOPBACK)
        _ask_kernel(_NEW_ADDRESS, header, _ADDRESS_ATTRIBUTE, address.packed)
    header = struct.pack("8BI", family, 0, 0, 0, _LOCAL_TABLE, _BOOT_PROTOCOL, _HOST_SCOPE, _LOCAL_ROUTE, 0)
    _ask_kernel(_NEW_ROUTE, header, _INTERFACE_ATTRIBUTE, struct.pack("I", _LOOPBACK))


def _wait_for_loopback() -> None:
    """Wait for bwrap to bring it up, which fails if someone else has."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with socket.socket() as any_socket:
        while time.monotonic() < deadline:
            answer = fcntl.ioctl(any_socket, _GET_INTERFACE_FLAGS, struct.pack("16s24x", b"lo"))
            if struct.unpack_from("H", answer, 16)[0] & _UP:
                return
            time.sleep(0.002)


def _ask_kernel(kind: int, header: bytes, attribute: int, value: bytes) -> None:
    """Send one request with one attribute. See rtnetlink(7)."""
    body = header + struct.pack("HH", 4 + len(value), attribute) + value
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW) as link:
        link.send(struct.pack("IHH8x", 16 + len(body), kind, _REQUEST_ACK_REPLACE_CREATE) + body)
        if number := -struct.unpack_from("i", link.recv(4096), 16)[0]:
            raise OSError(number, os.strerror(number))


def _table(path: str) -> list[list[str]]:
    with suppress(OSError), open(path, errors="replace") as lines:
        return [line.split() for line in lines]
    return []
