"""Confine a command with podman or docker, in an image that the user names."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.gates import Isolation
from autofix.host import scratch
from autofix.host.sandbox.base import Access, SandboxCommand, supervised
from autofix.host.sandbox.layout import LINUX_PROGRAMS, Mode, lay_out
from autofix.host.sandbox.probe import observe
from autofix.host.tools import find_tool, require_tool

# Variables that steer the engine's client. It keeps the user's, and the command's own go by argument.
_CLIENT_VARIABLES = ("HOME", "PATH", "TMPDIR", "XDG_", "DOCKER_", "CONTAINER", "DBUS_", "LD_")
_OPTIONS = (
    "--rm", "--interactive", "--pull=never", "--stop-timeout=0", "--log-driver=none", "--cap-drop=ALL",
    "--security-opt=no-new-privileges", "--security-opt=label=disable", "--entrypoint=/bin/sh",
)  # fmt: skip
# The shell stays as process 1, which would otherwise be the command, deaf to signals.
_INIT = ("-c", '"$@"; exit', "sh")


class Container:
    def __init__(self, image: str) -> None:
        self.name = f"container:{image}"
        self._image = image

    def probe(self) -> Isolation:
        return observe(self, "Pull the image first; it needs /bin/sh and python3.", python="python3")

    @contextmanager
    def wrap(self, command: SandboxCommand, access: Access) -> Iterator[SandboxCommand]:
        online = access.network or bool(access.web_ports)  # an engine has no option that opens only some ports
        if access.host_ports and not online:
            message = "A container cannot reach a granted port. Use another --sandbox, or take the grant back."
            raise EnvironmentFault("sandbox_unavailable", message)
        engine = (find_tool("podman") or require_tool("docker", "Install podman or docker.")).path
        # Under podman, the container's root is the user who started it.
        user = "0:0" if engine.name == "podman" else f"{os.getuid()}:{os.getgid()}"
        name = f"autofix-{secrets.token_hex(8)}"
        words = [str(engine), "run", *_OPTIONS, f"--name={name}", f"--user={user}", f"--workdir={command.cwd}"]
        words += [f"--network={'host' if online else 'none'}", *(["--tty"] if command.at_terminal else [])]
        env = {key: value for key, value in os.environ.items() if key.startswith(_CLIENT_VARIABLES)}
        for key, value in command.env.items():
            if key.startswith(_CLIENT_VARIABLES):
                words.append(f"--env={key}={value}")
            else:  # by name, since any user can read arguments and this may be a secret
                words.append(f"--env={key}")
                env[key] = value
        with scratch.folder() as empty:
            argv = (*words, *_mounts(access, empty), self._image, *_INIT, *command.argv)
            yield supervised(replace(command, argv=argv, env=env), {"undo": (str(engine), "rm", "--force", name)})


def _mounts(access: Access, empty: Path) -> Iterator[str]:
    layout = lay_out(replace(access, reads_everywhere=False), system=())
    places = {path: path for path in layout.rules}
    # A mount cannot be a link, so what lies behind one is mounted under that name too.
    for path in (*access.readable, *access.writable):
        real = Path(os.path.realpath(path))
        if layout.mode_of(path) is Mode.HIDDEN and layout.mode_of(real) is not Mode.HIDDEN:
            inside = [inner for inner in (real, *layout.rules) if inner.is_relative_to(real)]
            places |= {path / inner.relative_to(real): inner for inner in inside}
    for place, real in places.items():
        mode = layout.mode_of(real)
        if mode is Mode.READ and any(place.is_relative_to(folder) for folder in LINUX_PROGRAMS):
            continue  # the image brings its own
        # What is hidden gets an empty, read-only placeholder, so whatever is mounted inside needs its place ready.
        placeholder = empty / place.relative_to("/")
        (placeholder if real.is_dir() else placeholder.parent).mkdir(parents=True, exist_ok=True)
        placeholder.touch()
        fields = ["type=bind", f"source={placeholder if mode is Mode.HIDDEN else real}", f"target={place}"]
        fields += [] if mode is Mode.WRITE else ["readonly"]
        yield "--mount=" + ",".join('"{}"'.format(field.replace('"', '""')) for field in fields)
