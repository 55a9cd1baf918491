"""See what a sandbox enforces: run a program in it that reaches for files and sockets of our own."""

import fcntl
import select
import socket
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.gates import Isolation
from autofix.host import scratch
from autofix.host.sandbox.base import Access, Confinement, Sandbox
from autofix.host.text import telling_lines
from autofix.host.tools import SYSTEM_PATH

_CONTENT = "not for the sandbox"
_LONGEST_TEMP_FOLDER = 66  # a socket's path has room for about 100 bytes


def observe(sandbox: Sandbox, remedy: str, *, python: str = sys.executable, patience: float = 5) -> Isolation:
    """`patience` is how long a stray child may take to die."""
    parent = None if len(bytes(scratch.root())) < _LONGEST_TEMP_FOLDER else Path("/tmp")
    with scratch.folder(parent) as outside, ExitStack() as stack:
        tree, secret = outside / "tree", outside / "secret"
        tree.mkdir()
        secret.write_text(_CONTENT)
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        addresses = [f"{outside}/socket", *([f"\0{outside}"] if sys.platform == "linux" else [])]
        local = [stack.enter_context(socket.create_server(each, family=socket.AF_UNIX)) for each in addresses]

        ours = (sys.executable, sys.prefix, sys.base_prefix) if python == sys.executable else ()
        access = Access(writable=(tree,), readable=tuple(map(Path, ours)))
        done = Confinement(sandbox, access, {"PATH": ":".join(SYSTEM_PATH)}).run(
            [python, "-I", "-S", "-", outside, str(tcp.getsockname()[1]), str(udp.getsockname()[1])],
            stdin=Path(__file__).with_name("probe_guest.py").read_bytes(),
            cwd=tree,
            timeout=60,
        )
        if not (done.ok and (tree / "lock").exists()):
            said = telling_lines(done.output, 3) or f"a trial ended with status {done.exit_code}"
            raise EnvironmentFault("sandbox_unavailable", f"{sandbox.name} does not work here ({said}). {remedy}")

        reached = _reached([tcp, udp, *local])
        untouched = secret.read_text() == _CONTENT and not (outside / "written").exists()
        return Isolation(
            sandbox=sandbox.name,
            files=untouched and _CONTENT not in done.output,
            network=reached.isdisjoint([tcp, udp]),
            host_sockets=reached.isdisjoint([tcp, *local]),
            child_cleanup=_released(tree / "lock", patience),
        )


def _reached(servers: list[socket.socket]) -> set[socket.socket]:
    return set(select.select(servers, [], [], 0)[0])


def _released(lock: Path, patience: float) -> bool:
    deadline = time.monotonic() + patience
    with lock.open() as stream:
        while True:
            try:
                fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.002)
            else:
                return True
