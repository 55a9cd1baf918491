"""Choose a sandbox to confine commands. Each mechanism has a module."""

import sys

from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.gates import Isolation
from autofix.host.sandbox.base import Sandbox
from autofix.host.sandbox.bubblewrap import Bubblewrap
from autofix.host.sandbox.container import Container
from autofix.host.sandbox.landlock import Landlock
from autofix.host.sandbox.seatbelt import Seatbelt
from autofix.host.sandbox.unconfined import Unconfined


class _Sandboxes(dict[str, Sandbox]):
    def __missing__(self, name: str) -> Sandbox:
        kind, _, image = name.partition(":")
        if kind == "container" and image and not image.startswith("-"):
            return Container(image)
        choices = ", ".join(["auto", *self, "container:IMAGE"])
        raise InputError("unknown_sandbox", f"There is no sandbox {name!r}. Choose from: {choices}.")


_LANDLOCKS = (Landlock(namespaces=True), Landlock(namespaces=False))
_MEMBERS: tuple[Sandbox, ...] = (Bubblewrap(), *_LANDLOCKS, Seatbelt(), Unconfined())
SANDBOXES = _Sandboxes({sandbox.name: sandbox for sandbox in _MEMBERS})
"""This holds each sandbox by the name that an `Isolation` gives it, `container:IMAGE` included."""

_STRONGEST_FIRST = ("sandbox-exec",) if sys.platform == "darwin" else ("bubblewrap", "landlock", "landlock-ports")


def choose_sandbox(name: str) -> Isolation:
    """Probe the named sandbox, or for `auto` the strongest that works."""
    if name != "auto":
        return SANDBOXES[name].probe()
    reasons = []
    for candidate in _STRONGEST_FIRST:
        try:
            isolation = SANDBOXES[candidate].probe()
        except EnvironmentFault as fault:
            reasons.append(fault.message)
            continue
        if isolation.files:
            return isolation
        reasons.append(f"{candidate} runs here, but does not protect your files.")
    remedy = "Or pass --sandbox container:IMAGE; or --sandbox none, which gives the project's code all your rights."
    raise EnvironmentFault("no_sandbox", "\n".join(["No sandbox works here.", *reasons, remedy]))
