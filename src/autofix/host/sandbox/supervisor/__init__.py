"""A small process that starts a command, stays beside it and clears up after it.

It runs without autofix or any library on its path, hence the relative imports.
"""

from collections.abc import Mapping, Sequence
from typing import TypedDict

HIDDEN, READ, WRITE = range(3)
PLAIN_HTTP = 80
"""A cloud's metadata service listens on this port, so a rule that knows no addresses must keep it closed."""


class Mounts(TypedDict):
    private: Sequence[str]
    """These folders start empty, and are gone when the command ends."""
    paths: Mapping[str, int]
    """This says what is shown or hidden, as in `Jail.rules`, with outer paths first."""
    links: Mapping[str, str]
    """These symbolic links are made again where an empty folder now covers them."""


class Jail(TypedDict):
    rules: Mapping[str, int]
    """This maps each real path to HIDDEN, READ or WRITE."""
    mounts: Mounts | None
    """If set, the command gets a mount namespace of its own."""
    own_network: bool
    ports: Sequence[int] | None
    """Confine TCP to these and to the ephemeral ports that nothing listens on."""


class SupervisorPlan(TypedDict, total=False):
    jail: Jail
    broker: bool
    """In a jail without namespaces, this has the supervisor open the command's terminals and fixed ports for it."""
    relay: Sequence[int]
    """These ports are relayed into the command's network namespace, which bwrap makes if there is no `jail`."""
    web_ports: Sequence[int]
    """The command may reach other machines on these ports, through the relay if it has a network of its own."""
    undo: Sequence[str]
    """If a command whose work runs elsewhere is cut short, this command ends that work."""
