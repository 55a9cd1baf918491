"""Confine a command: one module a mechanism."""

from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.gates import Isolation
from autofix.host.sandbox.base import Sandbox
from autofix.host.sandbox.bubblewrap import Bubblewrap
from autofix.host.sandbox.unconfined import Unconfined

SANDBOXES: dict[str, Sandbox] = {sandbox.name: sandbox for sandbox in (Bubblewrap(), Unconfined())}


def choose_sandbox(name: str) -> Isolation:
    """Probe the named sandbox, or for `auto` the strongest that works."""
    if name in SANDBOXES:
        return SANDBOXES[name].probe()
    if name != "auto":
        raise InputError("unknown_sandbox", f"There is no sandbox {name!r}. Choose from: auto, {', '.join(SANDBOXES)}.")
    try:
        return SANDBOXES["bubblewrap"].probe()
    except EnvironmentFault as fault:
        raise EnvironmentFault("no_sandbox", f"{fault.message} Or pass --sandbox none.") from fault
