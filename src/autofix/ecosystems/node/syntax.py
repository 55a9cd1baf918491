"""Parse a test file to learn whether a failing line is in a hook, or uses the project's code."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from autofix.languages.edits import Node

_HOOK = re.compile(r"(\w+\.)?(before|after)(Each|All)?|(suite)?([sS]etup|[tT]eardown)")
_IMPORTED = re.compile(r"""(?:from|require\s*\(|import\s*\(|(?:require|import)Actual\s*\()\s*['"]([^'"]+)""")
_WORD = re.compile(r"[A-Za-z_$][\w$]*")


class TestSource:
    def __init__(self, file: Path, is_project_module: Callable[[str], bool]) -> None:
        from ast_grep_py import SgRoot

        text = file.read_text(errors="replace")
        self._root = SgRoot(text, "typescript" if file.suffix in (".ts", ".cts", ".mts") else "tsx").root()
        self._lines = text.split("\n")
        self._is_project_module = is_project_module

    def is_in_hook(self, line: int) -> bool:
        calls = self._root.find_all(kind="call_expression")
        enclosing = (call for call in calls if call.range().start.line < line <= call.range().end.line + 1)
        return any((callee := call.field("function")) and _HOOK.fullmatch(callee.text()) for call in enclosing)

    def uses_project(self, line: int) -> bool:
        """Tell whether the line mentions something that came from a project module."""
        return self._comes_from_project("".join(self._lines[line - 1 : line]), self._project_names)

    def _comes_from_project(self, code: str, names: set[str]) -> bool:
        return any(map(self._is_project_module, _IMPORTED.findall(code))) or not names.isdisjoint(_WORD.findall(code))

    @cached_property
    def _project_names(self) -> set[str]:
        imports = self._root.find_all(kind="import_statement")
        bindings: list[tuple[Node | None, Node | None]] = [(it.find(kind="import_clause"), it) for it in imports]
        for kind, target, value in (
            ("variable_declarator", "name", "value"),
            ("assignment_expression", "left", "right"),
        ):
            bindings += [(node.field(target), node.field(value)) for node in self._root.find_all(kind=kind)]
        names: set[str] = set()
        for bound, origin in bindings * 2:  # twice, for a name that is used above its assignment
            if bound and origin and self._comes_from_project(origin.text(), names):
                names.update(set(_WORD.findall(bound.text())) - {"as", "this", "type"})
        return names
