"""Separate doctests from the code whose file they share."""

import ast
from collections.abc import Iterator
from itertools import accumulate

Documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def with_doctests_of(before: bytes, after: bytes) -> bytes | None:
    """Return `before` with each docstring whose examples `after` changes, or None if there is no such docstring."""
    try:
        old, new = dict(_definitions(ast.parse(before))), dict(_definitions(ast.parse(after)))
    except (SyntaxError, ValueError, RecursionError):
        return None
    edits = []
    for name in old.keys() & new.keys():
        was, now = ast.get_docstring(old[name]) or "", ast.get_docstring(new[name]) or ""
        if was == now or ">>>" not in was + now or not old[name].body:
            continue
        text = after[slice(*_span(after, new[name].body[0]))] if now else b'""'
        first = old[name].body[0]
        start, end = _span(before, first)
        if not was:
            decorators = getattr(first, "decorator_list", [])
            start = end = before.rindex(b"@", 0, _span(before, decorators[0])[0]) if decorators else start
            indent = before[before.rfind(b"\n", 0, start) + 1 : start]
            text += b"; " if indent.strip() else b"\n" + indent
        edits.append((start, end, text))
    for start, end, text in sorted(edits, reverse=True):
        before = before[:start] + text + before[end:]
    return before if edits else None


def _definitions(node: Documented, name: str = "") -> Iterator[tuple[str, Documented]]:
    yield name, node
    for child in node.body if isinstance(node, ast.Module | ast.ClassDef) else ():
        if isinstance(child, Documented):
            yield from _definitions(child, f"{name}.{getattr(child, 'name', '')}")


def _span(source: bytes, node: ast.stmt | ast.expr) -> tuple[int, int]:
    starts = [0, *accumulate(map(len, source.splitlines(keepends=True)))]
    starts[0] = 3 if source.startswith(b"\xef\xbb\xbf") else 0
    end_line = node.end_lineno or node.lineno
    return starts[node.lineno - 1] + node.col_offset, starts[end_line - 1] + (node.end_col_offset or 0)
