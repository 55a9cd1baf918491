"""Put the warden between autofix and a command."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

from autofix.host.sandbox.base import SandboxCommand
from autofix.host.sandbox.warden import Plan

# Imported as a package of its own, so that it starts without the rest of autofix.
_START = "import sys; sys.path.append(sys.argv.pop(1)); from warden.main import main; main(*sys.argv[1:])"


def supervised(command: SandboxCommand, plan: Plan) -> SandboxCommand:
    warden = (sys.executable, "-I", "-S", "-c", _START, str(Path(__file__).parent), str(os.getpid()), json.dumps(plan))
    return replace(command, argv=(*warden, *command.argv))
