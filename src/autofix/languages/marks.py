"""Make a file leave a mark in the temp folder for each chosen statement that runs.

Marking the text works under every runner, transpiler and child process alike, which no runner's own coverage does.
"""

import secrets
from collections.abc import Iterable
from pathlib import Path
from string import Template

from autofix.languages import syntax
from autofix.languages.edits import Edit, Node
from autofix.languages.registry import kinds_of
from autofix.languages.syntax import ParsedFile, parts

_SEQUENCES = kinds_of("sequence")
_CLAUSES = kinds_of("clause")
_BRANCHING = kinds_of("control")
_PREAMBLES = kinds_of("preamble")


class Instrumenter:
    """This collects the edits of one instrumented run, and finds afterwards which marks were reached."""

    def __init__(self) -> None:
        # No code under test can know it. In short groups of digits, it does not start the secret scanner.
        self.token = f"x_{secrets.randbelow(10**15):_}"
        self.other = f"_o{self.token}"
        self._mark = f"_m{self.token}"
        self._numbers: dict[tuple[str, int, int], int] = {}
        self._sources: dict[str, ParsedFile] = {}
        self._edits: dict[str, list[Edit]] = {}

    def edit(self, source: ParsedFile, edits: Iterable[Edit]) -> None:
        self._sources[source.path] = source
        self._edits.setdefault(source.path, []).extend(edits)

    def mark(self, source: ParsedFile, place: Node) -> int:
        """Add a mark and return its number. `place` comes from `place_of`, or is the file's root."""
        span = (-1, -1) if place == source.root else (place.range().start.index, place.range().end.index)
        key = (source.path, *span)
        if key not in self._numbers:
            self._numbers[key] = len(self._numbers)
            self.edit(source, source.language.insert_mark(source.text, place, f"{self._mark}({self._numbers[key]})"))
        return self._numbers[key]

    def texts(self) -> dict[str, str]:
        return {path: it.edited([*self._helpers(it), *self._edits[path]]) for path, it in self._sources.items()}

    def reached(self, temp: Path) -> list[int]:
        return [number for number in self._numbers.values() if (temp / f"{self.token}-{number}").exists()]

    def _helpers(self, source: ParsedFile) -> list[Edit]:
        helpers = Template(source.language.mark_helpers).substitute(mark=self._mark, other=self.other, token=self.token)
        first = next((it for it in parts(source.root) if not _must_come_first(it)), None)
        return source.language.insert_helpers(source.text, source.root, first, helpers)


def place_of(node: Node) -> "Node | None":
    """Return the smallest piece of code around the node that can be marked."""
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


def places(source: ParsedFile) -> dict[int, Node]:
    """Return the node to mark for each added line that holds code."""
    first: dict[int, Node] = {}
    for node in source.touched:
        line = syntax.line_of(node)
        if line in source.added and node != source.root and node.kind() not in syntax.BLOCKS:
            first.setdefault(line, node)
    return {line: place for line, node in first.items() if (place := place_of(node))}


def _must_come_first(statement: Node) -> bool:
    return syntax.is_docstring(statement) or statement.kind() in _PREAMBLES
