"""Run a command with no sandbox. Only the user can ask for this."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from autofix.contracts.gates import Isolation
from autofix.host.sandbox.base import Access, SandboxCommand, supervised


class Unconfined:
    name = "none"

    def probe(self) -> Isolation:
        # The supervisor clears stray children away, but nothing stops the command from ending the supervisor.
        return Isolation(sandbox=self.name, files=False, network=False, host_sockets=False, child_cleanup=False)

    @contextmanager
    def wrap(self, command: SandboxCommand, access: Access) -> Iterator[SandboxCommand]:
        yield supervised(command, {}) if sys.platform == "linux" else command
