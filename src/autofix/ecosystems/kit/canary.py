"""Write a canary to stand in for a test file. It can only fail, so a command that runs it must fail too."""

import re
from pathlib import Path

from autofix.host import files

_IMPORT = re.compile(r"^(?:import |from \S+ import |(?:const|let|var) .*require\()", re.M)
_BLANK_LINE = re.compile(r"\n\r?\n")


def canary_for(file: Path, message: str, *, keeps_imports: bool = False) -> bytes:
    """Return content that fails with the message. With the file's imports, it loads the code under test first."""
    if file.suffix == ".py":
        statement = f'raise AssertionError("{message}")'
    elif re.fullmatch(r"\.[cm]?[jt]sx?", file.suffix):
        statement = f'throw new Error("{message}");'
    else:  # a shell runs the first line, and every other language refuses one of the two
        return f'echo "{message}"; exit 1\n<?php )(\n'.encode()
    text = files.read_start(file, 8000) if keeps_imports else ""
    ends = [end.end() for found in _IMPORT.finditer(text) if (end := _BLANK_LINE.search(text, found.end()))]
    return f"{text[: max(ends, default=0)]}{statement}\n".encode()
