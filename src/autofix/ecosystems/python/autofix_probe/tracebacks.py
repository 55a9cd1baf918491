"""Let pytest parse a file once for all its tracebacks. It would do so for each failure, at more cost than the test."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

_MOST_FILES = 32


def remember_statements(code: Any) -> None:
    """Replace the function with which `code`, a module of pytest, finds the statement that a line belongs to."""
    find: Any = getattr(code, "getstatementrange_ast", None)

    @lru_cache(_MOST_FILES)
    def found_in(lines: tuple[str, ...]) -> dict[int, Any]:
        return {}

    def find_once(lineno: int, source: Any, astnode: Any = None) -> Any:
        found = found_in(tuple(source.lines))
        if lineno not in found:
            found[lineno] = find(lineno, source, astnode=next((answer[0] for answer in found.values()), astnode))
        return found[lineno]

    if find:  # the name is pytest's private one, so a release may drop it
        code.getstatementrange_ast = find_once
