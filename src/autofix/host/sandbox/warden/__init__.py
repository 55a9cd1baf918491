"""A small process that starts a command, stays beside it and clears up after it.

It runs without autofix or any library on its path, hence the relative imports.
"""

from collections.abc import Mapping, Sequence
from typing import TypedDict

HIDDEN, READ, WRITE = range(3)


class Mounts(TypedDict):
    private: Sequence[str]
    """Folders that start empty, and are gone when the command ends."""
    paths: Mapping[str, int]
    """What is shown or hidden, as in `Jail.rules`, with outer paths first."""
    links: Mapping[str, str]
    """The symbolic links to make again where an empty folder now covers them."""


class Jail(TypedDict):
    rules: Mapping[str, int]
    """By real path: 0 hidden, 1 readable, 2 writable."""
    mounts: Mounts | None
    """For a mount namespace of the command's own."""
    own_network: bool
    ports: Sequence[int] | None
    """Confine TCP to these and to the ephemeral ports that nothing listens on."""


class Plan(TypedDict, total=False):
    jail: Jail
    broker: bool
    """For a jail without namespaces: the warden opens the command's terminals and fixed ports for it."""
    relay: Sequence[int]
    """Ports to carry into the command's network namespace. Without a `jail`, the command is bwrap and makes it."""
    undo: Sequence[str]
    """For a command whose work runs elsewhere: ends that work if the command was cut short."""
