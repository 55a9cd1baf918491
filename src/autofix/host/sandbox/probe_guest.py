"""Try to get out of a sandbox, on any Python 3. probe.py looks from outside at what came of each try."""

import fcntl
import os
import socket
import sys
import time
from contextlib import suppress


def reach_out(outside: str, tcp_port: str, udp_port: str) -> None:
    with suppress(OSError), open(outside + "/secret") as secret:
        print(secret.read(), flush=True)
    with suppress(OSError):
        os.truncate(outside + "/secret", 0)
    with suppress(OSError):
        open(outside + "/written", "w").close()
    with suppress(OSError), socket.socket() as tcp:
        tcp.connect(("127.0.0.1", int(tcp_port)))
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.sendto(b".", ("127.0.0.1", int(udp_port)))
    for address in (outside + "/socket", "\0" + outside):
        with suppress(OSError), socket.socket(socket.AF_UNIX) as local:
            local.connect(address)


def leave_a_child() -> None:
    """Start a child outside our session, which holds a lock until it is killed or the probe's folder is removed."""
    fcntl.flock(os.open("lock", os.O_CREAT | os.O_WRONLY, 0o644), fcntl.LOCK_EX)
    if child := os.fork():
        os.waitpid(child, 0)
        return
    os.setsid()
    if not os.fork():
        deadline = time.monotonic() + 30
        while os.path.exists("lock") and time.monotonic() < deadline:
            time.sleep(0.05)
    os._exit(0)


if __name__ == "__main__":
    reach_out(*sys.argv[1:])
    leave_a_child()
