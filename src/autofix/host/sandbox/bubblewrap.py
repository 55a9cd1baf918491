"""Confine a command on Linux with bubblewrap, in a private mount, process and network namespace."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from autofix.contracts.gates import Isolation
from autofix.host.sandbox.base import Access, SandboxCommand, supervised
from autofix.host.sandbox.layout import Layout, Mode, on_linux
from autofix.host.sandbox.probe import observe
from autofix.host.tools import require_tool

_INSTALL = "Install the package bubblewrap."
_ALLOW_NAMESPACES = (
    "It needs user namespaces. Ubuntu 24.04 and later forbid them by default: give /usr/bin/bwrap an AppArmor profile "
    "with the rule `userns,` or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
)


class Bubblewrap:
    name = "bubblewrap"

    def probe(self) -> Isolation:
        return observe(self, _ALLOW_NAMESPACES)

    @contextmanager
    def wrap(self, command: SandboxCommand, access: Access) -> Iterator[SandboxCommand]:
        # No --new-session: the process already has a session of its own, and must stay in the group that we end.
        words = [str(require_tool("bwrap", _INSTALL).path), "--die-with-parent", "--unshare-pid", "--unshare-ipc"]
        words += ["--cap-drop", "ALL", *([] if access.network else ["--unshare-net"])]
        layout = on_linux(access)
        words += _mounts(layout)
        for path, mode in layout.rules.items():
            # Or an agent's write to a hidden folder would seem to work, and be lost.
            if access.reads_everywhere and mode is Mode.HIDDEN and path.is_dir():
                words += ["--remount-ro", str(path)]
        words += ["--chdir", str(command.cwd), "--"]
        wrapped = replace(command, argv=(*words, *command.argv))
        relayed = (access.host_ports or access.web_ports) and not access.network
        yield supervised(wrapped, {"relay": access.host_ports, "web_ports": access.web_ports}) if relayed else wrapped


def _mounts(layout: Layout) -> list[str]:
    mounts = [(Path("/dev"), ["--dev"]), (Path("/proc"), ["--proc"])]
    if layout.mode_of(Path("/tmp")) is Mode.HIDDEN:
        mounts.append((Path("/tmp"), ["--tmpfs"]))
    for path, mode in layout.rules.items():
        if mode is Mode.HIDDEN:
            mounts.append((path, ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]))
        else:
            mounts.append((path, ["--bind" if mode is Mode.WRITE else "--ro-bind-try", str(path)]))
    mounts.sort(key=lambda mount: len(mount[0].parts))
    for link, target in layout.links.items():
        if layout.mode_of(link) is Mode.HIDDEN and not link.is_relative_to("/dev"):
            mounts.append((link, ["--symlink", str(target)]))
    return [word for path, option in mounts for word in (*option, str(path))]
