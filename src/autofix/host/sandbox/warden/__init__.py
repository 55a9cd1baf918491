"""A small process that starts a command, stays beside it and clears up after it.

It runs without autofix or any library on its path, hence the relative imports.
"""

from collections.abc import Mapping, Sequence
from typing import TypedDict


class Jail(TypedDict):
    rules: Mapping[str, int]
    """By real path: 0 hidden, 1 readable, 2 writable."""
    as_user: bool
    own_devices: bool
    own_network: bool
    ports: Sequence[int] | None
    """Confine TCP to these and to the ephemeral ports that nothing listens on."""


class Plan(TypedDict, total=False):
    jail: Jail
    relay: Sequence[int]
    """Ports to carry into the command's network namespace. Without a `jail`, the command is bwrap and makes it."""
    undo: Sequence[str]
    """For a command whose work runs elsewhere: ends that work if the command was cut short."""
