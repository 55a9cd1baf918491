"""Confine a command on macOS with a profile for sandbox-exec."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from autofix.contracts.gates import Isolation
from autofix.host import process, scratch
from autofix.host.sandbox.base import Access, SandboxCommand, with_java_options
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
_IOS_PROFILE = Path(__file__).with_name("seatbelt-ios.sb")
_XCODE_LINK = Path("/var/db/xcode_select_link")
_USER_TEMP, _USER_CACHE = 65537, 65538  # _CS_DARWIN_USER_TEMP_DIR and _CS_DARWIN_USER_CACHE_DIR in unistd.h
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
        profile += [_IOS_PROFILE.read_text()] if access.ios else []
        with _own_user_folders() as (folders, variables):
            access = replace(access, writable=(*access.writable, *folders))
            access = _with_simulator_folders(access) if access.ios else access
            parameters = []
            # As a parameter, a path is never read as profile text, whatever it holds.
            layout = lay_out(access, (*_SYSTEM, *_selected_xcode()), _USER_DATA)
            for number, (path, mode) in enumerate(layout.rules.items()):
                parameters += ["-D", f"PATH_{number}={path}"]
                profile += [f'({rule} (subpath (param "PATH_{number}")))' for rule in _RULES[mode]]
            # Java's sockets name the loopback ::ffff:127.0.0.1, which no rule for `localhost` matches.
            java = () if access.network else ("-Djava.net.preferIPv4Stack=true",)
            command = with_java_options(command, own_temp=False, more=java)
            argv = (program, "-p", "\n".join(profile), *parameters, "--", *command.argv)
            yield replace(command, argv=argv, env={**command.env, **variables})


@contextmanager
def _own_user_folders() -> Iterator[tuple[tuple[Path, ...], dict[str, str]]]:
    """Yield a temp and a cache folder for Apple's tools, and the variables that send them there.

    Foundation, clang and xcrun ignore TMPDIR and ask the system for the user's folders. Those stay closed: whoever
    writes xcrun's cache decides which program the user's next `git` is.
    """
    users_temp, users_cache = (Path(str(os.confstr(name))) for name in (_USER_TEMP, _USER_CACHE))
    with scratch.folder(users_temp) as temp, scratch.folder(users_cache, temp.name) as cache:
        with suppress(OSError):  # without the cache, each /usr/bin/git or cc first searches Xcode for itself
            shutil.copyfile(users_temp / "xcrun_db", temp / "xcrun_db")
        yield (temp, cache), {"DIRHELPER_USER_DIR_SUFFIX": temp.name, "xcrun_db": str(temp / "xcrun_db")}


def _selected_xcode() -> list[str]:
    """Return the whole of the Xcode in use. It may have any name, and its tools load frameworks from all over it."""
    return [str(folder) for folder in _XCODE_LINK.resolve().parents if folder.suffix == ".app"]


def _with_simulator_folders(access: Access) -> Access:
    library = Path.home() / "Library"
    readable = (
        library / "Developer/CoreSimulator",  # which simulators and runtimes exist
        library / "Developer/DVTDownloads",  # toolchains that Xcode downloads, such as Metal's
    )
    writable = (
        library / "Developer/CoreSimulator/Devices",  # Maestro copies its driver in, and resets an app's data
        library / "Logs/CoreSimulator",  # simctl opens its log before it does anything
    )
    return replace(access, readable=(*access.readable, *readable), writable=(*access.writable, *writable))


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
