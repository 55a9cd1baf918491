"""Confine a command on macOS with a profile for sandbox-exec."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from autofix.contracts.gates import Isolation
from autofix.host import process
from autofix.host.sandbox.base import Access, SandboxCommand
from autofix.host.sandbox.layout import Mode, lay_out
from autofix.host.sandbox.probe import observe
from autofix.host.sandbox.supervisor import PLAIN_HTTP
from autofix.host.tools import require_tool

_SYSTEM = (
    "/usr", "/bin", "/sbin", "/etc", "/System", "/Library/Apple", "/Library/Developer", "/Library/Frameworks",
    "/Library/Java", "/Library/Preferences", "/Applications/Xcode.app", "/opt/homebrew", "/opt/local", "/nix/store",
    "/var/db/timezone", "/var/db/dyld", "/var/db/xcode_select_link", "/var/select", "/var/run/resolv.conf",
)  # fmt: skip
_PROFILE = Path(__file__).with_name("seatbelt.sb")
_ONLINE_PROFILE = Path(__file__).with_name("seatbelt-online.sb")
_USER_DATA = ("/System/Volumes/Data",)
_SOCKETS = "network-bind network-inbound network-outbound"
_RULES = {
    Mode.HIDDEN: (f"deny file-read* file-write* {_SOCKETS}",),
    Mode.READ: ("allow file-read*", "deny file-write*"),
    Mode.WRITE: (f"allow file-read* file-write* {_SOCKETS}",),
}
_LISTENING = re.compile(r"^tcp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\S+\s+LISTEN", re.MULTILINE)
_REMEDY = "It is part of macOS, and cannot start inside another sandbox."


class Seatbelt:
    name = "sandbox-exec"

    def probe(self) -> Isolation:
        return observe(self, _REMEDY, patience=0)  # nothing here ends a child that has left its process group

    @contextmanager
    def wrap(self, command: SandboxCommand, access: Access) -> Iterator[SandboxCommand]:
        program = str(require_tool("sandbox-exec", _REMEDY).path)
        profile = [_PROFILE.read_text()]
        profile += [_ONLINE_PROFILE.read_text()] if access.network or access.web_ports else []
        profile += [] if access.network else _open_ports_only(access)
        parameters = []
        # As a parameter, a path is never read as profile text, whatever it holds.
        for number, (path, mode) in enumerate(lay_out(access, _SYSTEM, _USER_DATA).rules.items()):
            parameters += ["-D", f"PATH_{number}={path}"]
            profile += [f'({rule} (subpath (param "PATH_{number}")))' for rule in _RULES[mode]]
        yield replace(command, argv=(program, "-p", "\n".join(profile), *parameters, "--", *command.argv))


def _open_ports_only(access: Access) -> list[str]:
    """Return rules for the web ports and the loopback. That is the host's own, so ports with a server are closed."""
    closed = sorted(_listening_ports().difference(access.host_ports))
    return [
        '(deny network-outbound (remote ip "*:*"))',
        '(allow network-bind network-inbound (local ip "localhost:*"))',
        '(allow network-outbound (remote tcp "localhost:*"))',
        *(f'(allow network-outbound (remote tcp "*:{port}"))' for port in access.web_ports if port != PLAIN_HTTP),
        *(f'(deny network-outbound (remote tcp "localhost:{port}"))' for port in closed),
    ]


def _listening_ports() -> set[int]:
    table = process.run(["/usr/sbin/netstat", "-an", "-p", "tcp"], cwd=Path("/"), env={}, timeout=60, limit=None)
    return set(map(int, _LISTENING.findall(table.output)))
