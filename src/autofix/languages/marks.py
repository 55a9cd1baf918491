"""Make a Python or JavaScript file leave a mark in the temp folder for each chosen statement that runs.

Marking the text works under every runner, transpiler and child process alike, which no runner's own coverage does.
"""

import secrets
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from string import Template

from autofix.languages import syntax
from autofix.languages.syntax import Edit, Node, Source, after, before, parts

LANGUAGES = ("python", "javascript")
_SEQUENCES = {"module", "block", "program", "statement_block", "switch_case", "switch_default"}
_CLAUSES = {"else_clause", "finally_clause", "case_clause", "switch_case", "switch_default", *syntax.HANDLERS}
_BRANCHING = {"if_statement", "else_clause", "for_statement", "for_in_statement", "while_statement"}


class Marker:
    def __init__(self) -> None:
        self.token = f"x{secrets.token_hex(6)}"  # no code under test can know it
        self.other = f"_o{self.token}"
        self._mark = f"_m{self.token}"
        self._numbers: dict[tuple[str, int, int], int] = {}
        self._sources: dict[str, Source] = {}
        self._edits: dict[str, list[Edit]] = {}

    def edit(self, source: Source, edits: Iterable[Edit]) -> None:
        self._sources[source.path] = source
        self._edits.setdefault(source.path, []).extend(edits)

    def mark(self, source: Source, place: Node) -> int:
        """`place` comes from `place_of`, or is the file's root."""
        key = (
            source.path,
            *((-1, -1) if place == source.root else (place.range().start.index, place.range().end.index)),
        )
        if key not in self._numbers:
            self._numbers[key] = len(self._numbers)
            self.edit(source, _marking(source, place, f"{self._mark}({self._numbers[key]})"))
        return self._numbers[key]

    def texts(self) -> dict[str, str]:
        return {path: it.edited([*self._helpers(it), *self._edits[path]]) for path, it in self._sources.items()}

    def left_in(self, temp: Path) -> list[int]:
        return [number for number in self._numbers.values() if (temp / f"{self.token}-{number}").exists()]

    def _helpers(self, source: Source) -> list[Edit]:
        if source.language not in LANGUAGES:
            return []
        template = Template((files(__package__) / "helpers" / f"{source.language}.txt").read_text())
        text, end = template.substitute(mark=self._mark, other=self.other, token=self.token), len(source.text)
        if source.language == "python":
            first = next((it for it in parts(source.root) if not _must_come_first(it)), None)
            return [before(first, text) if first else Edit(end, end, f"\n{text}")]
        first = next((it for it in parts(source.root) if it.kind() != "hash_bang_line"), None)
        return [*([before(first, "// @ts-nocheck\n")] if first else []), Edit(end, end, text)]


def place_of(node: Node) -> "Node | None":
    """The smallest piece of code around the node that can be marked."""
    for inner in (node, *node.ancestors()):
        outer = inner.parent()
        if outer is None or _must_come_first(inner):
            return None
        if inner.kind() == "elif_clause":
            return inner.field("condition")
        if inner.kind() in _CLAUSES:
            body = inner.field("body") if inner.kind().startswith("switch") else parts(inner)[-1]
            return next((it for it in syntax.statements(body) if not _must_come_first(it)), None)
        if inner.kind() in syntax.BLOCKS:
            continue
        is_statement = outer.kind() in _SEQUENCES and inner != outer.field("value")
        is_lone_branch = outer.kind() in _BRANCHING and inner.kind().endswith("_statement")
        if is_statement or is_lone_branch or (outer.kind() == "arrow_function" and inner == outer.field("body")):
            return inner
    return None


def places(source: Source) -> dict[int, Node]:
    """For each added line that holds code, where to mark it."""
    first: dict[int, Node] = {}
    for node in source.touched:
        line = syntax.line_of(node)
        if line in source.added and node != source.root and node.kind() not in syntax.BLOCKS:
            first.setdefault(line, node)
    return {line: place for line, node in first.items() if (place := place_of(node))}


def _must_come_first(statement: Node) -> bool:
    return syntax.is_prose(statement) or statement.kind() in ("future_import_statement", "hash_bang_line")


def _marking(source: Source, place: Node, call: str) -> list[Edit]:
    is_python, outer, end = source.language == "python", place.parent(), len(source.text)
    if outer is None:
        return [Edit(end, end, f"\n{call}\n" if is_python else f"\n;{call};\n")]
    if outer.kind() not in _SEQUENCES:
        is_expression = outer.kind() in ("elif_clause", "arrow_function")
        opening = f"({call} {'or' if is_python else ','} " if is_expression else f"{{{call};"
        return [before(place, opening), after(place, ")" if is_expression else "}")]
    if not is_python:
        return [before(place, f";{call};")]
    start = place.range().start.index
    indent = source.text[source.text.rfind("\n", 0, start) + 1 : start]
    return [before(place, f"{call}; " if indent.strip() else f"{call}\n{indent}")]
