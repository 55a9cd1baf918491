"""Find the program and the script that a command line names."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from autofix.contracts.errors import InputError

_RUNS_A_SCRIPT = re.compile(r"(python|pypy)[\d.]*|(ba|da|z|k|fi)?sh|node|deno|bun|npx|tsx|ruby|perl|php|uv|poetry|env")
_INSTEAD_OF_A_SCRIPT = ("-c", "-m", "-e")


def with_absolute_paths(argv: Sequence[str]) -> tuple[str, ...]:
    """Make the paths of a command's program and script absolute, so that it means the same in any folder.

    Other arguments stay as typed: they may well name files of the workspace.
    """
    words = list(argv)
    if os.sep in words[0]:
        words[0] = str(Path(words[0]).expanduser().absolute())
    if script := script_of(words):
        words[script] = str(Path(words[script]).expanduser().absolute())
    return tuple(words)


def script_of(argv: Sequence[str]) -> int | None:
    """Return the index of the script, if the program is an interpreter that is given one."""
    if _RUNS_A_SCRIPT.fullmatch(Path(argv[0]).name):
        for index, word in enumerate(argv[1:], start=1):
            if word in _INSTEAD_OF_A_SCRIPT:
                break
            if os.path.isfile(os.path.expanduser(word)):  # noqa: PTH111, PTH113 (these take any word)
                return index
    return None


def runnable(argv: Sequence[str]) -> tuple[str, ...]:
    """Return the command with absolute paths, or raise InputError if its program could not start."""
    words = with_absolute_paths(argv)
    if not (program := shutil.which(words[0])):
        missing = "was not found. Install it, or give its path"
        problem = "is not executable. Use `chmod +x`, or name its interpreter" if Path(words[0]).is_file() else missing
        raise InputError("command_not_found", f"The program {words[0]!r} {problem} in `{shlex.join(argv)}`.")
    return (str(Path(program).absolute()), *words[1:])  # in a workspace, the project's own tools come first on PATH
