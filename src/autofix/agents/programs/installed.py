"""Find out which agents this machine has, by asking them."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from autofix.agents.programs.catalog import Program
from autofix.host import process, scratch
from autofix.host.tools import find_tool

_ANSWER_SECONDS = 60
_VERSION = re.compile(r"(?<!\d)\d+\.\d+\.\d+")


@dataclass(frozen=True)
class Installed:
    program: Program
    path: Path
    version: str | None

    @property
    def title(self) -> str:
        return " ".join(filter(None, (self.program.title, self.version)))

    def logged_in(self) -> bool | None:
        """Ask whether it is logged in, or return None if it cannot say. It may work without, by another provider."""
        return _ask(self.path, self.program.login_check).ok if self.program.login_check else None


def find(program: Program) -> Installed | None:
    tool = find_tool(program.executable)
    if not tool:
        return None
    answer = _ask(tool.path, program.version_check)
    if program.signature not in answer.output:
        return None
    version = _VERSION.search(answer.output) if answer.ok else None
    return Installed(program, tool.path, version[0] if version else None)


def _ask(path: Path, arguments: tuple[str, ...]) -> process.ProcessResult:
    # Not where the user stands: that is usually the repository, with its agent settings.
    with scratch.folder() as empty:
        return process.run([path, *arguments], cwd=empty, env=os.environ, timeout=_ANSWER_SECONDS)
