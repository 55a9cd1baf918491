"""Define the built-in tools. The model reads their docstrings."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from autofix.agents.base import Assignment
from autofix.agents.builtin.workspace import ToolError, WorkspaceAccess
from autofix.host.text import plain

OUTPUT_LIMIT = 16_000
_PAGE_LINES = 400
_LINE_LIMIT = 500


class WorkspaceTools:
    def __init__(self, assignment: Assignment) -> None:
        self._workspace = WorkspaceAccess(assignment)
        self._assignment = assignment

    def all(self) -> list[Callable[..., str]]:
        reading: list[Callable[..., str]] = [self.list_files, self.search, self.read_file]
        return [*reading, self.edit_file, self.write_file, self.run_tests, self.run_command]

    def list_files(self, path: str = ".") -> str:
        """List the files in a folder and below it."""
        return _first(self._workspace.files(path), "Name a folder to see them.") or "No files."

    def search(self, pattern: str, path: str = ".") -> str:
        """Find the lines that match a POSIX extended regular expression, in a file or folder."""
        return _first(self._workspace.search(pattern, path).split("\n")[:-1], "Narrow the search.") or "No match."

    def read_file(self, path: str, first_line: int = 1, line_count: int = _PAGE_LINES) -> str:
        """Show a part of a text file. Each line comes after its number and a tab, which are not in the file."""
        lines = self._workspace.read(path).replace("\r\n", "\n").removesuffix("\n").split("\n")
        start = max(first_line, 1)
        if start > len(lines):
            raise ToolError(f"{path} has only {len(lines)} lines.")
        numbered = [f"{number}\t{line}" for number, line in enumerate(lines[start - 1 :], start)]
        return _first(numbered, "Pass first_line to read on.", max(line_count, 1))

    def edit_file(self, path: str, old_text: str, new_text: str) -> str:
        """Replace a piece of a file. old_text must occur exactly once, with the file's own indentation."""
        text = self._workspace.read(path)
        piece = re.compile(r"\r?\n".join(map(re.escape, re.split(r"\r?\n", old_text))))
        found = list(piece.finditer(text)) if old_text else []
        if len(found) != 1:
            advice = "Include more of the lines around it." if found else "Read the file and copy the text exactly."
            raise ToolError(f"old_text occurs {len(found)} times in {path}. {advice}")
        if "\r\n" in (found[0][0] if "\n" in old_text else text):
            new_text = re.sub(r"\r?\n", "\r\n", new_text)
        self._workspace.write(path, text[: found[0].start()] + new_text + text[found[0].end() :])
        return f"Edited {path}."

    def write_file(self, path: str, content: str) -> str:
        """Create a file, or replace the whole of one."""
        self._workspace.write(path, content)
        return f"Wrote {path}."

    def run_tests(self, arguments: tuple[str, ...] = ()) -> str:
        """Run the project's test command in the project's folder, with further arguments such as a test file."""
        argv = [*self._assignment.test_command, *arguments]
        limits = self._assignment.limits
        seconds = limits.test_seconds if arguments else limits.suite_seconds
        return self._run(argv, self._assignment.project_root, seconds)

    def run_command(self, command: str, seconds: int = 120) -> str:
        """Run a shell command at the top of the workspace. It has no network, and leaves no process behind."""
        return self._run(["/bin/sh", "-c", command], self._workspace.root, seconds)

    def _run(self, argv: Sequence[str], cwd: Path, seconds: float) -> str:
        done = self._workspace.run(argv, cwd, seconds)
        ending = f"Stopped after {done.seconds:.0f} seconds." if done.timed_out else f"Exit status {done.exit_code}."
        return f"{ending}\n{plain(done.output)}"


def _first(lines: Sequence[str], advice: str, count: int = _PAGE_LINES) -> str:
    shown: list[str] = []
    room = OUTPUT_LIMIT - 100
    for line in lines[:count]:
        short = line if len(line) <= _LINE_LIMIT else f"{line[:_LINE_LIMIT]} [line cut]"
        room -= len(short) + 1
        if room < 0:
            break
        shown.append(short)
    rest = len(lines) - len(shown)
    return "\n".join([*shown, f"[{rest} more lines. {advice}]"] if rest else shown)
