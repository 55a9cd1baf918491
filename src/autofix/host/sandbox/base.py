"""Define what a sandbox implements, what a command may access in one, and how it is started there."""

import json
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from autofix.contracts.gates import Isolation
from autofix.host import activity, process
from autofix.host.sandbox.supervisor import SupervisorPlan

# The supervisor is imported as a package of its own, so that it starts without the rest of autofix.
_START = "import sys; sys.path.append(sys.argv.pop(1)); from supervisor.main import main; main(*sys.argv[1:])"


@dataclass(frozen=True)
class Access:
    """What a command may touch besides the system's own programs and libraries. The longest matching path wins."""

    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    network: bool = False
    host_ports: tuple[int, ...] = ()
    """These ports on the host's loopback stay reachable without `network`."""
    web_ports: tuple[int, ...] = ()
    """These TCP ports of other machines stay reachable without `network`, and with them the name servers."""
    reads_everywhere: bool = False
    """If true, all that is not `hidden` can be read. An agent needs this: its program may be installed anywhere."""
    ios: bool = False
    """The command builds or drives an iOS app, so on macOS it reaches the services of Xcode and the Simulator."""


@dataclass(frozen=True)
class SandboxCommand:
    argv: tuple[str, ...]
    cwd: Path
    env: Mapping[str, str]
    at_terminal: bool = False


def supervised(command: SandboxCommand, plan: SupervisorPlan) -> SandboxCommand:
    """Put the supervisor between autofix and the command."""
    python = (sys.executable, "-I", "-S", "-c", _START, str(Path(__file__).parent))
    return replace(command, argv=(*python, str(os.getpid()), json.dumps(plan), *command.argv))


def with_java_options(command: SandboxCommand, *, own_temp: bool, more: Sequence[str] = ()) -> SandboxCommand:
    """Point Java at the command's HOME and, unless the sandbox has a /tmp of its own, at its TMPDIR.

    Java ignores both variables. It would find the user's own settings, which it may not read, and a closed /tmp.
    """
    properties = {"user.home": "HOME"} | ({} if own_temp else {"java.io.tmpdir": "TMPDIR"})
    options = [f"-D{name}={command.env[variable]}" for name, variable in properties.items() if variable in command.env]
    given = command.env.get("JAVA_TOOL_OPTIONS", "")  # last, so that it wins
    value = f"{shlex.join([*options, *more])} {given}".strip()
    return replace(command, env={**command.env, "JAVA_TOOL_OPTIONS": value}) if value else command


class Sandbox(Protocol):
    name: str

    def probe(self) -> Isolation:
        """Run a trial to see what is enforced. Raise EnvironmentFault, with the remedy, if it does not work here."""

    def wrap(self, command: SandboxCommand, access: Access) -> AbstractContextManager[SandboxCommand]:
        """Yield what to start on the host to run the command confined. It is valid while the context is open."""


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
    ) -> process.ProcessResult:
        command = self._command(argv, cwd, env)
        watcher = activity.current()
        watcher.add_command(argv)
        with self.sandbox.wrap(command, self.access) as outer:
            done = process.run(
                outer.argv,
                cwd=cwd,
                env=outer.env,
                timeout=timeout,
                stdin=stdin,
                on_line=on_line,
                on_output=watcher.add_output,
            )
        return replace(done, argv=command.argv)

    @contextmanager
    def talk(
        self, argv: Sequence[str | Path], *, cwd: Path, timeout: float, env: Mapping[str, str] | None = None
    ) -> Iterator[process.RunningProcess]:
        """Keep the program running for the length of the block, with its stdin and stdout at hand."""
        with (
            self.sandbox.wrap(self._command(argv, cwd, env), self.access) as outer,
            process.talk(outer.argv, cwd=cwd, env=outer.env, timeout=timeout) as conversation,
        ):
            yield conversation

    def attach(
        self, argv: Sequence[str | Path], *, cwd: Path, timeout: float, env: Mapping[str, str] | None = None
    ) -> process.ProcessResult:
        """Run the program with the user at the keyboard."""
        command = replace(self._command(argv, cwd, env), at_terminal=True)
        with self.sandbox.wrap(command, self.access) as outer:
            done = process.attach(outer.argv, cwd=cwd, env=outer.env, timeout=timeout)
        return replace(done, argv=command.argv)

    def _command(self, argv: Sequence[str | Path], cwd: Path, env: Mapping[str, str] | None) -> SandboxCommand:
        return SandboxCommand(tuple(map(str, argv)), cwd, {**self.variables, **(env or {})})
