"""Run commands in a checked-out tree, always inside the sandbox."""

import os
import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from autofix.config.settings import Grants
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.setups import SetupVariant
from autofix.host import files, redact, scratch
from autofix.host.addresses import Ports
from autofix.host.process import ProcessResult
from autofix.host.sandbox.base import Access, Confinement, Sandbox
from autofix.host.sandbox.fork_server import ForkServer
from autofix.host.text import telling_lines
from autofix.host.tools import SYSTEM_PATH, InstalledTool, network_variables

# Without a network, no wait or retry can succeed. The first keeps glibc from asking a name server.
_FAIL_AT_ONCE = {
    "RES_OPTIONS": "timeout:1 attempts:0",
    "PIP_RETRIES": "0",
    "UV_HTTP_RETRIES": "0",
    "npm_config_fetch_retries": "0",
    "CARGO_NET_RETRY": "0",
}


@dataclass
class Environment:
    """This holds what set-up leaves for later commands. It is stored, so it must hold no secret."""

    path: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    readable: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    """The proof records these versions of the toolchain and the test runner."""
    test_command: list[str] = field(default_factory=list)
    """An agent would type this in the project's folder to run the tests."""
    built_from: list[str] = field(default_factory=list)
    """Install scripts and builds were seen to read these files and folders of the tree."""
    version_from: list[str] = field(default_factory=list)
    """An install read these files only to learn the project's version."""
    optional_imports: list[str] = field(default_factory=list)
    """Set-up would have installed a package if a Python test had used one of these modules, fixtures or marks."""
    not_installed: list[str] = field(default_factory=list)
    """The project lists these packages for its tests, but they could not be installed."""
    is_incomplete: bool = False
    """Part of the set-up failed, perhaps by chance, so the next job tries it again."""
    is_movable: bool = False
    """What set-up made also works in another folder, once the old folder's path is replaced in its text files."""
    is_for_ios: bool = False
    """Commands need Xcode and the Simulator, for which the sandbox on macOS has a wider profile."""

    def use(self, tool: InstalledTool) -> None:
        """Make one of the user's programs available in the sandbox."""
        self.path.append(str(tool.path.parent))
        self.readable += map(str, tool.folders)


@dataclass
class SandboxedCheckout:
    tree: Path
    root: Path
    """Commands start here, in the project's folder."""
    env_dir: Path
    """Set-up installs into this folder, which is read-only afterwards."""
    build_dir: Path
    """Compilers keep their caches here. It is always writable, and is reset before it serves another job."""
    temp: Path
    """This folder starts empty and is removed afterwards."""
    downloads: Path | None
    """Package managers keep their caches here. Only set-up has this folder, and with it the network."""
    sandbox: Sandbox
    grants: Grants
    timeout: float
    environment: Environment = field(default_factory=Environment)
    history: list[ProcessResult] = field(default_factory=list)
    checked_out: Sequence[str] = ()
    """During set-up, this lists the files and folders that were there before it began."""
    read_by_installs: set[str] = field(default_factory=set)
    """During set-up, this collects what Python installs have read of the tree, for all projects together."""
    is_dependant: bool = False
    """The project only depends on a changed one, so its tests run but not its checks."""
    base_date: str = ""
    """During set-up, this says when the base was committed, in ISO format."""
    build_is_changed: bool = False
    """If the change edits a file that set-up reads, a step that may run such a file gets no credentials."""
    registry_ports: Ports | None = None
    """A set-up or build that runs the change's code gets these ports in place of the host's network."""
    built: set[str] = field(default_factory=set)
    """The builds that have run in this checkout. The projects of one repository share them."""
    variant: SetupVariant = field(default_factory=SetupVariant)
    """Set-up installs this cell of the project's matrix, with the package versions of this date."""
    only_checks: Collection[str] | None = None
    """If set, only the checks with these names are of interest, so a project may leave out the others."""
    fork_server: ForkServer | None = None
    tree_id: str = ""
    """In a check copy, this names the tree that is checked out."""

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
    ) -> ProcessResult:
        """Run a command. Only set-up's downloads ask for `credentials`, and only work on an app for `network`."""
        confinement = self.confinement(credentials=credentials, network=network)
        done = confinement.run(argv, cwd=cwd or self.root, timeout=timeout or self.timeout, env=env, on_line=on_line)
        self.history.append(done)
        return done

    def run_forked(
        self, server: Sequence[str], purpose: str, argv: Sequence[str], *, env: Mapping[str, str], timeout: float
    ) -> ProcessResult:
        """Run a command as `run` does, but if possible in a fork of `server`, which has done its start already.

        Two runs of one tree for one `purpose` are repeats, and never share a start.
        """
        done = self.fork_server and self.fork_server.run(
            server,
            self.confinement(),
            argv,
            cwd=self.root,
            timeout=timeout,
            env=env,
            subject=f"{purpose} {self.tree_id}",
        )
        if not done:
            return self.run(argv, env=env, timeout=timeout)
        self.history.append(done)
        return done

    def offline(self) -> Confinement:
        """Return the confinement without any network, for a step of set-up that only loads code."""
        usual = self.confinement()
        return replace(usual, access=replace(usual.access, network=False, host_ports=(), web_ports=()))

    def require(self, done: ProcessResult, remedy: str) -> ProcessResult:
        """Return a set-up command's result if it succeeded, and otherwise raise an error that ends with `remedy`."""
        if done.ok:
            return done
        command = shlex.join(done.argv)
        if closed := self._closed_settings(done.output):
            remedy = (
                f"The sandbox shows that {closed} exists, but keeps it closed. Leave out --workspace-in, and choose an "
                f"autofix home and cache outside {closed.parent}, or none. `--sandbox bubblewrap` hides the file."
            )
        message = f"Set-up failed: `{command}` {how_it_ended(done)}.\n{telling_lines(done.output)}\n{remedy}"
        raise EnvironmentFault("setup_failed", redact.redact(self.portable(message)))

    def _closed_settings(self, output: str) -> Path | None:
        """Return the dotfile in a folder above the tree that a command was not allowed to read, if it names one."""
        if not re.search("(?i)permission denied|not permitted", output):
            return None
        named = (re.search(rf"(?<![\w/.-]){re.escape(str(up))}/\.\w[\w.-]*", output) for up in self.tree.parents)
        paths = (Path(found[0]) for found in named if found)
        return next((path for path in paths if path not in self.tree.parents), None)

    def relative(self, path: str | Path) -> str | None:
        """Convert a path that a tool printed to a path in the tree, or to None if it lies outside."""
        absolute = Path(os.path.normpath(self.root / path))
        return absolute.relative_to(self.tree).as_posix() if absolute.is_relative_to(self.tree) else None

    def portable(self, text: str) -> str:
        """Remove this copy's own folders from a text, so that it compares with another copy's."""
        for folder, name in ((self.temp, "<temp>"), (self.env_dir, "<env>"), (self.build_dir, "<build>")):
            text = text.replace(str(folder), name)
        # A tool may shorten the path, and what is left of it would differ from run to run and look like a token.
        text = text.replace(self.temp.name, "<temp>") if self.temp.name.startswith(scratch.PREFIX) else text
        return text.replace(f"{self.tree}/", "").replace(str(self.tree), ".")

    def holds(self, path: str | Path) -> bool:
        """Tell whether the path's folder lies in the tree. The project's code may have made a link that leads out."""
        return (self.tree / path).parent.resolve().is_relative_to(self.tree)

    def read(self, path: str | Path) -> bytes | None:
        """Return the content of a file in the tree, or None if it is missing or a link."""
        file = self.tree / path
        return file.read_bytes() if self.holds(file) and file.is_file() and not file.is_symlink() else None

    def write(self, path: str | Path, content: bytes | None) -> None:
        """Put a file in the place of whatever the tree has there, or with None only remove that."""
        if not self.holds(file := self.tree / path):
            return
        mode = file.stat().st_mode if files.is_plain(file) else 0o644
        files.remove(file)
        if content is not None:
            files.write_atomically(file, content)
            file.chmod(mode)

    @contextmanager
    def replacing(self, contents: Mapping[str, bytes | None]) -> Iterator[None]:
        """Give these files this content until the block ends. Those that have it already are left alone."""
        differing = [path for path in contents if self.read(path) != contents[path] or (self.tree / path).is_symlink()]
        originals = {path: self.read(path) for path in differing}
        try:
            for path in differing:
                self.write(path, contents[path])
            yield
        finally:
            for path, original in originals.items():
                self.write(path, original)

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
            **({} if online or self.sandbox.name == "none" else _FAIL_AT_ONCE),
            **self.environment.variables,
            **_granted((*self.grants.env, *(self.grants.registry_env if downloading else ()))),
        }
        certificates = [Path(value) for value in network_variables().values() if online and value.startswith("/")]
        set_up_folders = [self.env_dir, self.downloads] if self.downloads else []
        narrowed = self.registry_ports if online else None
        access = Access(
            writable=(self.tree, self.build_dir, self.temp, *set_up_folders),
            readable=(
                *([] if self.downloads else [self.env_dir]),
                *map(Path, self.environment.readable),
                *certificates,
                *(self._link_registry_files(home) if downloading else ()),
            ),
            network=online and not narrowed,
            host_ports=narrowed.here if narrowed else self.grants.ports,
            web_ports=narrowed.elsewhere if narrowed else (),
            ios=self.environment.is_for_ios,
        )
        return Confinement(self.sandbox, access, variables)

    def _link_registry_files(self, home: Path) -> list[Path]:
        """Link the granted files into `home`. Unlike copies, links lead nowhere in the sandbox of a later command."""
        originals = {name: Path.home() / name for name in self.grants.registry_files}
        for name, original in originals.items():
            if not (home / name).is_symlink():
                (home / name).parent.mkdir(parents=True, exist_ok=True)
                (home / name).symlink_to(original)
        return list(originals.values())


def how_it_ended(done: ProcessResult) -> str:
    return f"ran out of time after {done.seconds:.0f} s" if done.timed_out else f"exited {done.exit_code}"


def _granted(names: Sequence[str]) -> dict[str, str]:
    variables = {name: os.environ[name] for name in names if name in os.environ}
    for value in variables.values():
        redact.register(value)
    return variables
