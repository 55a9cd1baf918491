"""Get Python out of a weak model's answer, however it is wrapped, indented or cut off."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator

Definition = ast.FunctionDef | ast.AsyncFunctionDef
Import = ast.Import | ast.ImportFrom

_THOUGHTS = re.compile(r"<think>(?:(?!<think>).)*?</think>", re.S)
_FENCE = re.compile(r"^[ \t]*```.*$|```\w*[ \t]*$", re.M)
_STARTS_CODE = re.compile(r"\s*(@|(async def|def|class|import|from|assert|with) |\w+ = )")
_MOST_LINES = 500


class UnusableAnswer(Exception):
    """The answer holds nothing to try. The message tells the model why."""


def parsed(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # of odd escapes in other people's strings
            return ast.parse(code.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError):
        return None


def lines_of(text: str) -> list[str]:
    """Split text into lines as Python counts them. `splitlines` would also break at a form feed."""
    return re.split(r"\r\n?|\n", text)


def first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])


def names_used(*nodes: ast.AST) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def names_bound(node: ast.stmt) -> set[str]:
    if isinstance(node, Import):
        return {alias.asname or alias.name.partition(".")[0] for alias in node.names}
    if isinstance(node, Definition | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Assign):
        return names_used(*node.targets)
    return names_used(node.target) if isinstance(node, ast.AnnAssign) else set()


def statements(answer: str) -> Iterator[tuple[ast.stmt, list[str]]]:
    """Yield each top-level statement in the answer, with the lines that its line numbers refer to."""
    for piece in _FENCE.split(_THOUGHTS.sub("", answer)):
        lines = lines_of(piece)[:_MOST_LINES]
        while lines:
            module, code = _longest_start(lines)
            yield from ((node, code) for node in module.body)
            lines = lines[max(len(code), 1) :]


def _longest_start(lines: list[str]) -> tuple[ast.Module, list[str]]:
    for end in range(len(lines) if _STARTS_CODE.match(lines[0]) else 0, 0, -1):
        code = textwrap.dedent("\n".join(lines[:end]))
        if module := parsed(code):
            return module, lines_of(code)
    return ast.Module([], []), []
