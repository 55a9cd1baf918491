"""Find the user's programs, and what a sandbox must show for them to run."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault
from autofix.host import process

_HOMEBREW = ("/opt/homebrew/bin", "/opt/homebrew/sbin") if sys.platform == "darwin" else ()  # on Apple silicon
SYSTEM_PATH = (*_HOMEBREW, "/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")
_SYSTEM_ROOTS = (Path("/"), Path("/usr"), Path("/usr/local"))
_NETWORK_VARIABLES = (
    "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "no_proxy", "all_proxy",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO",
)  # fmt: skip


@dataclass(frozen=True)
class InstalledTool:
    path: Path

    @property
    def folders(self) -> tuple[Path, ...]:
        """Return its installation: the prefix above `bin`, unless that would show the user's home or other files."""
        real = self.path.resolve()
        prefix = real.parent.parent if real.parent.name == "bin" else real.parent
        shared = prefix in _SYSTEM_ROOTS or Path.home().is_relative_to(prefix) or prefix.parent == Path.home()
        return tuple(dict.fromkeys((real if shared else prefix, self.path)))


def find_tool(name: str) -> InstalledTool | None:
    found = shutil.which(name)
    return InstalledTool(Path(found).absolute()) if found else None


def require_tool(name: str, remedy: str) -> InstalledTool:
    if tool := find_tool(name):
        return tool
    raise EnvironmentFault("tool_missing", f"{name} is not on PATH. {remedy}")


def fingerprint(*programs: str | Path) -> list[object]:
    """Return a value that changes when PATH leads to another of these programs, or when one is replaced in place."""
    paths = [tool.path for program in programs if (tool := find_tool(str(program)))]
    return [(str(path), str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]


def reported_version(program: str, *arguments: str) -> str:
    """Ask the program for its version, away from any project, since a version manager's shim stays the same file."""
    tool = find_tool(program)
    return process.run([tool.path, *arguments], cwd=Path("/"), env=os.environ, timeout=60).output if tool else ""


def network_variables() -> dict[str, str]:
    """Return the user's proxy and certificate settings, without which a download fails on many networks."""
    return {name: os.environ[name] for name in _NETWORK_VARIABLES if name in os.environ}
