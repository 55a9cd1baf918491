"""Confine the user's own programs that run beside the model: the tool guard and the MCP servers.

They have the network and their own keys, so nothing that the model can write may reach them: not the workspace as
their folder, nor its environment on their PATH.
"""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from autofix.agents.base import Assignment
from autofix.host.sandbox.base import Confinement
from autofix.host.tools import network_variables

FOLDER = Path("/")
_BASICS = ("LANG", "LOGNAME", "PATH", "USER")


def confinement(assignment: Assignment, granted: Iterable[str] = ()) -> Confinement:
    variables = {name: os.environ[name] for name in (*_BASICS, *granted) if name in os.environ}
    folders = {name: value for name, value in assignment.program.variables.items() if name in ("HOME", "TMPDIR")}
    return replace(assignment.program, variables=network_variables() | variables | folders)
