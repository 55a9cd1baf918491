"""What a sandbox is asked for, and what it promises."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from autofix.contracts.gates import Isolation
from autofix.host import process


@dataclass(frozen=True)
class Access:
    """What a command may touch besides the system's own programs and libraries. The longest matching path wins."""

    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    network: bool = False
    host_ports: tuple[int, ...] = ()
    """Ports on the host's loopback that stay reachable without `network`."""
    as_user: bool = False
    """For an agent with its own login: all that the user can touch, but for `hidden` and `readable`."""


class Sandbox(Protocol):
    name: str

    def probe(self) -> Isolation:
        """Try it by running. Raises EnvironmentFault, with the remedy, if it does not work here."""

    def wrap(self, argv: Sequence[str], cwd: Path, access: Access) -> AbstractContextManager[list[str]]:
        """The command line that runs `argv` confined, valid while the context is open."""


@dataclass(frozen=True)
class Confinement:
    """A sandbox with the access and the environment for one kind of work."""

    sandbox: Sandbox
    access: Access
    variables: Mapping[str, str]

    def run(
        self,
        argv: Sequence[str | Path],
        *,
        cwd: Path,
        timeout: float,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        on_line: Callable[[bytes], None] | None = None,
    ) -> process.Completed:
        words = tuple(map(str, argv))
        variables = {**self.variables, **(env or {})}
        with self.sandbox.wrap(words, cwd, self.access) as wrapped:
            done = process.run(wrapped, cwd=cwd, env=variables, timeout=timeout, stdin=stdin, on_line=on_line)
        return replace(done, argv=words)

    @contextmanager
    def talk(
        self, argv: Sequence[str | Path], *, cwd: Path, timeout: float, env: Mapping[str, str] | None = None
    ) -> Iterator[process.Conversation]:
        """Keep the program running for the length of the block, with its stdin and stdout at hand."""
        with (
            self.sandbox.wrap(tuple(map(str, argv)), cwd, self.access) as wrapped,
            process.talk(wrapped, cwd=cwd, env={**self.variables, **(env or {})}, timeout=timeout) as conversation,
        ):
            yield conversation

    def attach(
        self, argv: Sequence[str | Path], *, cwd: Path, timeout: float, env: Mapping[str, str] | None = None
    ) -> process.Completed:
        """Run the program with the user at the keyboard."""
        words = tuple(map(str, argv))
        with self.sandbox.wrap(words, cwd, self.access) as wrapped:
            done = process.attach(wrapped, cwd=cwd, env={**self.variables, **(env or {})}, timeout=timeout)
        return replace(done, argv=words)
