"""No sandbox. Only the user can ask for this."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from autofix.contracts.gates import Isolation
from autofix.host.sandbox.base import Access


class Unconfined:
    name = "none"

    def probe(self) -> Isolation:
        return Isolation(sandbox=self.name, files=False, network=False, host_sockets=False, child_cleanup=False)

    @contextmanager
    def wrap(self, argv: Sequence[str], cwd: Path, access: Access) -> Iterator[list[str]]:
        yield list(argv)
