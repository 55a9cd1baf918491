"""Linux: a private mount, process and network namespace."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.gates import Isolation
from autofix.host.sandbox.base import Access, Confinement
from autofix.host.tools import require_tool

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/sys")


class Bubblewrap:
    name = "bubblewrap"

    def probe(self) -> Isolation:
        done = Confinement(self, Access(), {}).run(["/bin/sh", "-c", ":"], cwd=Path("/"), timeout=20)
        if not done.ok:
            raise EnvironmentFault("sandbox_unavailable", f"bubblewrap does not work here: {done.output.strip()}")
        return Isolation(sandbox=self.name, files=True, network=True, host_sockets=True, child_cleanup=True)

    @contextmanager
    def wrap(self, argv: Sequence[str], cwd: Path, access: Access) -> Iterator[list[str]]:
        words = [str(require_tool("bwrap", "Install bubblewrap.").path), "--die-with-parent", "--unshare-pid"]
        words += ["--unshare-ipc", "--cap-drop", "ALL", *([] if access.network else ["--unshare-net"])]
        if access.as_user:
            words += ["--bind", "/", "/"]
        else:
            words += [word for path in _SYSTEM for word in ("--ro-bind-try", path, path)] + ["--tmpfs", "/tmp"]
        words += ["--dev", "/dev", "--proc", "/proc"]
        mounts = [(path, ["--tmpfs", path]) for path in access.hidden if path.is_dir()]
        mounts += [(path, ["--ro-bind-try", path, path]) for path in access.readable]
        mounts += [(path, ["--bind", path, path]) for path in access.writable]
        for _, mount in sorted(mounts, key=lambda pair: len(pair[0].parts)):
            words += map(str, mount)
        yield [*words, "--chdir", str(cwd), "--", *argv]
