"""Linux with nothing installed: the kernel's Landlock, with or without namespaces."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autofix.contracts.gates import Isolation
from autofix.host.sandbox.base import Access, Command
from autofix.host.sandbox.layout import Mode, on_linux
from autofix.host.sandbox.probe import observe
from autofix.host.sandbox.supervision import supervised
from autofix.host.sandbox.warden import Jail, Plan

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/shm")
_TERMINALS = ("/dev/ptmx", "/dev/pts")


class Landlock:
    def __init__(self, *, namespaces: bool) -> None:
        self.name = "landlock" if namespaces else "landlock-ports"
        self._namespaces = namespaces

    def probe(self) -> Isolation:
        needs = "user namespaces, which landlock-ports does without" if self._namespaces else "lsm=landlock enabled"
        return observe(self, f"It needs Linux 6.2 or later, with {needs}.")

    @contextmanager
    def wrap(self, command: Command, access: Access) -> Iterator[Command]:
        rules = {str(path): mode for path, mode in on_linux(access).rules.items()}
        if not access.as_user:
            # Without a namespace, /dev/pts holds the user's own terminals.
            devices = (*_DEVICES, *(_TERMINALS if self._namespaces else ()))
            rules |= {"/proc": Mode.READ} | {str(Path(device).resolve()): Mode.WRITE for device in devices}
        jail: Jail = {
            "rules": rules,
            "as_user": access.as_user,
            "own_devices": self._namespaces and not access.as_user,
            "own_network": self._namespaces and not access.network,
            "ports": None if access.network or self._namespaces else access.host_ports,
        }
        plan: Plan = {"jail": jail, "relay": access.host_ports if jail["own_network"] else ()}
        yield supervised(command, plan)
