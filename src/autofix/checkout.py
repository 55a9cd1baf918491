"""A checked-out tree in which an ecosystem runs commands, always sandboxed."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autofix.config.settings import Grants
from autofix.contracts.errors import EnvironmentFault
from autofix.host import redact
from autofix.host.process import Completed
from autofix.host.sandbox.base import Access, Confinement, Sandbox
from autofix.host.text import telling_lines
from autofix.host.tools import SYSTEM_PATH, Tool, network_variables


@dataclass
class Environment:
    """What set-up leaves for later commands. It is stored, so it holds no secret."""

    path: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    readable: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    """Of the toolchain and the runner, for the proof."""
    test_command: list[str] = field(default_factory=list)
    """What an agent would type in the project's folder to run the tests."""
    built_from: list[str] = field(default_factory=list)
    """The files and folders of the tree that install scripts and builds were seen to read."""
    version_from: list[str] = field(default_factory=list)
    """The files that an install read for no more than the project's version."""
    optional_imports: list[str] = field(default_factory=list)
    """The modules, fixtures and marks whose packages set-up would have installed if a Python test used them."""
    is_incomplete: bool = False
    """Part of the set-up failed, perhaps by chance, so the next job tries it again."""

    def use(self, tool: Tool) -> None:
        """Make one of the user's programs available in the sandbox."""
        self.path.append(str(tool.path.parent))
        self.readable += map(str, tool.folders)


@dataclass
class SandboxedCheckout:
    tree: Path
    root: Path
    """The project's folder, where commands start."""
    env_dir: Path
    """For what set-up installs. Read-only afterwards."""
    build_dir: Path
    """For compilers' caches. Always writable; before it serves another job it goes back to how set-up left it."""
    temp: Path
    """Empty at first, and gone afterwards."""
    downloads: Path | None
    """For package managers' caches. Only set-up has one, and with it the network."""
    sandbox: Sandbox
    grants: Grants
    timeout: float
    environment: Environment = field(default_factory=Environment)
    history: list[Completed] = field(default_factory=list)
    checked_out: Sequence[str] = ()
    """During set-up, the files and folders that were there before it began."""
    build_is_changed: bool = False
    """Whether the change edits a file that set-up reads. A step that may run such a file gets no credentials."""

    def run(
        self,
        argv: Sequence[str | Path],
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        timeout: float | None = None,
        on_line: Callable[[bytes], None] | None = None,
        credentials: bool = False,
        network: bool = False,
    ) -> Completed:
        """`credentials` is for the download step of set-up; `network`, for a mobile build."""
        confinement = self.confinement(credentials=credentials, network=network)
        done = confinement.run(argv, cwd=cwd or self.root, timeout=timeout or self.timeout, env=env, on_line=on_line)
        self.history.append(done)
        return done

    def require(self, done: Completed, remedy: str) -> Completed:
        """A set-up command that must have worked."""
        if done.ok:
            return done
        command = shlex.join(done.argv)
        message = f"Set-up failed: `{command}` {how_it_ended(done)}.\n{telling_lines(done.output)}\n{remedy}"
        raise EnvironmentFault("setup_failed", redact.redact(self.portable(message)))

    def relative(self, path: str | Path) -> str | None:
        """A path that a tool printed, as a path of the tree; None if it lies outside."""
        absolute = Path(os.path.normpath(self.root / path))
        return absolute.relative_to(self.tree).as_posix() if absolute.is_relative_to(self.tree) else None

    def portable(self, text: str) -> str:
        """The text without this copy's own locations, so that it compares across copies."""
        for folder, name in ((self.temp, "<temp>"), (self.env_dir, "<env>"), (self.build_dir, "<build>")):
            text = text.replace(str(folder), name)
        return text.replace(f"{self.tree}/", "").replace(str(self.tree), ".")

    def confinement(self, *, credentials: bool = False, network: bool = False) -> Confinement:
        online = network or self.downloads is not None
        downloading = credentials and self.downloads is not None
        home = self.temp / ("download-home" if downloading else "home")
        home.mkdir(exist_ok=True)
        variables = {
            "PATH": os.pathsep.join(dict.fromkeys([*self.environment.path, *SYSTEM_PATH])),
            "HOME": str(home),
            "TMPDIR": str(self.temp),
            "LANG": "C.UTF-8",
            **(network_variables() if online else {}),
            **self.environment.variables,
            **_granted((*self.grants.env, *(self.grants.registry_env if downloading else ()))),
        }
        certificates = [Path(value) for value in network_variables().values() if online and value.startswith("/")]
        access = Access(
            writable=(
                self.tree,
                self.build_dir,
                self.temp,
                *([self.env_dir, self.downloads] if self.downloads else []),
            ),
            readable=(
                *([] if self.downloads else [self.env_dir]),
                *map(Path, self.environment.readable),
                *certificates,
                *(self._link_registry_files(home) if downloading else ()),
            ),
            network=online,
            host_ports=self.grants.ports,
        )
        return Confinement(self.sandbox, access, variables)

    def _link_registry_files(self, home: Path) -> list[Path]:
        """Links, not copies: they lead nowhere in a later command, whose sandbox does not show the originals."""
        originals = {name: Path.home() / name for name in self.grants.registry_files}
        for name, original in originals.items():
            if not (home / name).is_symlink():
                (home / name).parent.mkdir(parents=True, exist_ok=True)
                (home / name).symlink_to(original)
        return list(originals.values())


def how_it_ended(done: Completed) -> str:
    return f"ran out of time after {done.seconds:.0f} s" if done.timed_out else f"exited {done.exit_code}"


def _granted(names: Sequence[str]) -> dict[str, str]:
    variables = {name: os.environ[name] for name in names if name in os.environ}
    for value in variables.values():
        redact.register(value)
    return variables
