"""See what a sandbox enforces: run a program in it that reaches for files and sockets of our own."""

import select
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.gates import Isolation
from autofix.host import locks, scratch
from autofix.host.sandbox.base import Access, Confinement, Sandbox
from autofix.host.text import telling_lines
from autofix.host.tools import SYSTEM_PATH

_CONTENT = "not for the sandbox"


def observe(sandbox: Sandbox, remedy: str, *, python: str = sys.executable, patience: float = 5) -> Isolation:
    """Run the trial and return what was enforced. A stray child may take `patience` seconds to die."""
    with scratch.folder(scratch.short_root()) as outside, ExitStack() as stack:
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

        reached = set(select.select([tcp, udp, *local], [], [], 0)[0])
        untouched = secret.read_text() == _CONTENT and not (outside / "written").exists()
        return Isolation(
            sandbox=sandbox.name,
            files=untouched and _CONTENT not in done.output,
            network=reached.isdisjoint([tcp, udp]),
            host_sockets=reached.isdisjoint([tcp, *local]),
            child_cleanup=stack.enter_context(locks.attempt(tree / "lock", patience)),
        )
