"""Read from settings which ports a program will connect to, so that a sandbox can open just those."""

import re
import socket
from collections.abc import Iterable
from typing import NamedTuple

ADDRESS = re.compile(
    r"(?P<scheme>https?|wss?|socks\w{0,2})://(?:[^/\s@]{1,500}@)?"
    r"(?P<host>\[[0-9a-f:]{2,40}\]|[\w.-]{1,253})(?::(?P<port>\d{1,5}))?",
    re.IGNORECASE,
)
_THIS_MACHINE = re.compile(r"(.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\]")


class Ports(NamedTuple):
    here: tuple[int, ...]
    elsewhere: tuple[int, ...]


def ports_named(texts: Iterable[str], here: Iterable[int] = (), elsewhere: Iterable[int] = ()) -> Ports:
    """Return the ports of the web addresses in the texts, with the given ones and those of the web itself."""
    local, remote, own_name = set(here), {80, 443, *elsewhere}, socket.gethostname().lower()
    for text in texts:
        # A proxy is often given without a scheme.
        for found in ADDRESS.finditer(f"http://{text}" if re.fullmatch(r"[\w.-]+:\d+/?", text) else text):
            port, host = int(found["port"] or (443 if found["scheme"].endswith("s") else 80)), found["host"].lower()
            if 0 < port < 65536:
                (local if _THIS_MACHINE.fullmatch(host) or host == own_name else remote).add(port)
    return Ports(tuple(sorted(local)), tuple(sorted(remote)))
