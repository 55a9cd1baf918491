"""Confine a command with Linux's Landlock, with or without namespaces. Nothing needs to be installed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autofix.contracts.gates import Isolation
from autofix.host.sandbox.base import Access, SandboxCommand, supervised, with_java_options
from autofix.host.sandbox.layout import Layout, Mode, on_linux
from autofix.host.sandbox.probe import observe
from autofix.host.sandbox.supervisor import Jail, Mounts, SupervisorPlan

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx")
_SHARED_MEMORY = Path("/dev/shm")


class Landlock:
    def __init__(self, *, namespaces: bool) -> None:
        self.name = "landlock" if namespaces else "landlock-ports"
        self._namespaces = namespaces

    def probe(self) -> Isolation:
        needs = "user namespaces, which landlock-ports does without" if self._namespaces else "lsm=landlock enabled"
        return observe(self, f"It needs Linux 6.2 or later, with {needs}.")

    @contextmanager
    def wrap(self, command: SandboxCommand, access: Access) -> Iterator[SandboxCommand]:
        layout = on_linux(access)
        rules = {str(path): mode for path, mode in layout.rules.items()}
        mounts = _mounts(layout) if self._namespaces else None
        if mounts:
            # Landlock lets a folder's rights reach all below it, so in the private folders the mounts decide.
            private = mounts["private"]
            rules = {path: mode for path, mode in rules.items() if not any(map(Path(path).is_relative_to, private))}
            # So does the read-only mount of something inside a writable folder.
            rules = {path: mode for path, mode in rules.items() if not _is_read_only_in_writable(Path(path), layout)}
        # Without a namespace, /dev/pts and /tmp hold the user's own terminals and files.
        devices = (*_DEVICES, *(("/dev/pts", *mounts["private"]) if mounts else (_SHARED_MEMORY,)))
        rules |= {"/proc": Mode.READ} | {str(Path(device).resolve()): Mode.WRITE for device in devices}
        jail: Jail = {
            "rules": rules,
            "mounts": mounts,
            "own_network": self._namespaces and not access.network,
            "ports": None if access.network or self._namespaces else access.host_ports,
        }
        plan: SupervisorPlan = {"jail": jail, "relay": access.host_ports if jail["own_network"] else ()}
        plan["web_ports"] = () if access.network else access.web_ports
        plan["broker"] = not self._namespaces
        yield supervised(with_java_options(command, own_temp=self._namespaces), plan)


def _is_read_only_in_writable(path: Path, layout: Layout) -> bool:
    return layout.mode_of(path) is Mode.READ and layout.mode_of(path.parent) is Mode.WRITE


def _mounts(layout: Layout) -> Mounts:
    temp = Path("/tmp").resolve()
    private = (_SHARED_MEMORY.resolve(), *([temp] if layout.mode_of(temp) is Mode.HIDDEN else []))
    return {
        "private": [str(path) for path in private],
        "paths": {str(path): mode for path, mode in layout.rules.items() if path != Path("/")},
        "links": {str(link): str(target) for link, target in layout.links.items()},
    }
