"""Give a model access to the workspace: to the files inside it, and to commands in its sandbox."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from autofix.agents.base import Assignment
from autofix.host.process import ProcessResult
from autofix.host.text import telling_lines
from autofix.host.tools import require_tool

FILE_LIMIT = 2 * 1024 * 1024
_GIT_SECONDS = 60


class ToolError(Exception):
    """A call did not work. The model is told, and goes on."""


class WorkspaceAccess:
    def __init__(self, assignment: Assignment) -> None:
        self.root = assignment.workspace.resolve()
        self._assignment = assignment

    def locate(self, name: str) -> Path:
        """Resolve a path, and refuse one outside the workspace. File tools run unsandboxed, so only this confines them.

        No link can change between the check and the use: no command outlives its call.
        """
        if "\0" in name:
            raise ToolError("A path cannot hold a NUL character.")
        path = Path(os.path.realpath(self.root / name))
        if path == Path(self._assignment.task.expected_result_file).resolve():
            raise ToolError("Do not write the result file: call `finish`.")
        if not path.is_relative_to(self.root):
            raise ToolError(f"{name} is outside the workspace. Give a path relative to its top.")
        if ".git" in (part.lower() for part in path.relative_to(self.root).parts):
            raise ToolError("The .git folder is not yours to touch.")
        if os.path.lexists(path) and not (path.is_file() or path.is_dir()):
            raise ToolError(f"{name} is not a regular file.")
        return path

    def read(self, name: str) -> str:
        """Return a file's text with its line endings unchanged. `write` restores any byte that is not UTF-8."""
        path = self.locate(name)
        if not path.is_file():
            raise ToolError(f"There is no file {name}.")
        if path.stat().st_size > FILE_LIMIT:
            raise ToolError(f"{name} is over 2 MiB. Use `search`, or a command that shows a part of it.")
        content = path.read_bytes()
        if b"\0" in content:
            raise ToolError(f"{name} is a binary file.")
        return content.decode(errors="surrogateescape")

    def write(self, name: str, text: str) -> None:
        path = self.locate(name)
        content = text.encode(errors="surrogateescape")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def files(self, under: str = ".") -> list[str]:
        """List the files that git does not ignore."""
        done = self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", self.locate(under))
        return sorted(set(os.fsdecode(done.stdout).split("\0")[:-1]))

    def run(self, argv: Sequence[str], cwd: Path, seconds: float) -> ProcessResult:
        return self._assignment.commands.run(argv, cwd=cwd, timeout=min(seconds, self._assignment.seconds_left))

    def _git(self, *args: str | Path) -> ProcessResult:
        """Run git in the sandbox, because the model can write the workspace's git settings."""
        git, commands = require_tool("git", "Install git."), self._assignment.commands
        access = replace(commands.access, readable=(*commands.access.readable, *git.folders))
        argv = [git.path, "--literal-pathspecs", "-c", "core.quotePath=false", *args]
        done = replace(commands, access=access).run(argv, cwd=self.root, timeout=_GIT_SECONDS)
        if done.timed_out or done.exit_code not in (0, 1):  # 1 is "no match"
            raise ToolError("That took too long. Narrow it." if done.timed_out else telling_lines(done.output))
        return done
