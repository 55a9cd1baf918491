"""Put the supervisor between autofix and a command."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

from autofix.host.sandbox.base import SandboxCommand
from autofix.host.sandbox.supervisor import SupervisorPlan

# Imported as a package of its own, so that it starts without the rest of autofix.
_START = "import sys; sys.path.append(sys.argv.pop(1)); from supervisor.main import main; main(*sys.argv[1:])"


def supervised(command: SandboxCommand, plan: SupervisorPlan) -> SandboxCommand:
    python = (sys.executable, "-I", "-S", "-c", _START, str(Path(__file__).parent))
    return replace(command, argv=(*python, str(os.getpid()), json.dumps(plan), *command.argv))
