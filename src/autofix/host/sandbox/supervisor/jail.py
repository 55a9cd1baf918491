"""Confine this process with Landlock. See landlock(7); each ABI version adds rights."""

import fcntl
import os
import stat
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from . import PLAIN_HTTP, Jail, kernel, mounts

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_PATH_RULE, _PORT_RULE = 1, 2

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_REFER, _TRUNCATE, _RESOLVE_UNIX = 1 << 13, 1 << 14, 1 << 16
_RIGHTS_SINCE = {1: _REFER - 1, 2: _REFER, 3: _TRUNCATE, 9: _RESOLVE_UNIX}
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _RESOLVE_UNIX
_RIGHTS_OF_MODE = (0, _EXECUTE | _READ_FILE | _READ_DIR, sum(_RIGHTS_SINCE.values()))

_TCP_SINCE, _BIND_AND_CONNECT = 4, 3
_SCOPES_SINCE, _ABSTRACT_SOCKETS, _SIGNALS = 6, 1, 2
_LISTENING = "0A"
_AF_INET, _SOCK_DGRAM, _SET_INTERFACE_FLAGS, _INTERFACE_UP = 2, 2, 0x8914, 1


def enter_namespaces(jail: Jail) -> None:
    wanted = kernel.NEW_MOUNTS | kernel.NEW_IPC if jail["mounts"] else 0
    wanted |= kernel.NEW_NETWORK if jail["own_network"] else 0
    if not wanted:
        return
    user, group = os.geteuid(), os.getegid()
    kernel.call("unshare", kernel.NEW_USER | wanted)
    for name, line in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        with open(f"/proc/self/{name}", "w") as setting:
            setting.write(line)
    if jail["own_network"]:
        any_socket = kernel.call("socket", _AF_INET, _SOCK_DGRAM, 0)
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _INTERFACE_UP))
        os.close(any_socket)
    if jail["mounts"]:
        mounts.arrange(jail["mounts"])


def restrict(jail: Jail, web_ports: Sequence[int]) -> None:
    version = kernel.call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    handled = sum(rights for since, rights in _RIGHTS_SINCE.items() if version >= since)
    ports = jail["ports"] if version >= _TCP_SINCE else None
    scopes = _SIGNALS | _ABSTRACT_SOCKETS if version >= _SCOPES_SINCE else 0
    attributes = struct.pack("QQQ", handled, 0 if ports is None else _BIND_AND_CONNECT, scopes)
    ruleset = kernel.call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path, mode in jail["rules"].items():
        for part, rights in _around_exceptions(path, mode, jail["rules"]):
            _allow(ruleset, part, rights & handled)
    for port in () if ports is None else _open_ports(ports, web_ports):
        kernel.call("syscall", _ADD_RULE, ruleset, _PORT_RULE, struct.pack("QQ", _BIND_AND_CONNECT, port), 0)
    kernel.give_up_privileges()
    kernel.call("syscall", _RESTRICT_SELF, ruleset, 0)


def _around_exceptions(path: str, mode: int, rules: Mapping[str, int]) -> Iterator[tuple[str, int]]:
    """Yield the paths to allow. Landlock cannot deny, so a folder with a stricter rule inside goes entry by entry."""
    if not mode:
        return
    prefix = f"{path.rstrip('/')}/"
    stricter = [inner for other, inner in rules.items() if inner < mode and other.startswith(prefix)]
    if not stricter:
        yield path, _RIGHTS_OF_MODE[mode]
        return
    yield path, _RIGHTS_OF_MODE[min(stricter)] | _READ_DIR
    with suppress(OSError):
        for name in os.listdir(path):
            if prefix + name not in rules:
                yield from _around_exceptions(prefix + name, mode, rules)


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:
        return
    kind = os.fstat(descriptor).st_mode
    if not stat.S_ISLNK(kind):
        rule = struct.pack("=Qi", rights if stat.S_ISDIR(kind) else rights & _FILE_RIGHTS, descriptor)
        kernel.call("syscall", _ADD_RULE, ruleset, _PATH_RULE, rule, 0)
    os.close(descriptor)


def _open_ports(granted: Sequence[int], web_ports: Sequence[int]) -> set[int]:
    ports = {0, *kernel.ephemeral_ports()}  # to bind 0 is to ask for any of them
    ports |= set(web_ports) - {PLAIN_HTTP}  # for a program whose calls the broker may not read
    for name in ("tcp", "tcp6"):
        with suppress(FileNotFoundError), open(f"/proc/net/{name}") as table:
            ports -= {int(row[1][-4:], 16) for row in map(str.split, table) if row[3] == _LISTENING}
    return ports.union(granted)
