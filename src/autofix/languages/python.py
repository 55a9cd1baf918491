"""Declare Python, with pytest and unittest."""

import builtins
import re
import sys
from pathlib import PurePosixPath

from autofix.languages.base import FOLDER_MODULES, Language
from autofix.languages.edits import Edit, Node, insert, insert_before, insert_statement, wrap

_RUNNING_MODULES = {"subprocess", "runpy", "importlib", "doctest", "pickle", "copy", "asyncio", "threading"}
_MARK_HELPERS = """\
def $mark(place, seen=set(), make=__import__("posix").mkdir, folder=__import__("os").environ.get("TMPDIR")):
    if place not in seen:
        seen.add(place)
        try:
            make("%s/$token-%d" % (folder, place))
        except OSError:
            pass
def $other(value):
    kind = value.__class__.__name__
    if kind == "bool":
        return not value
    if kind in ("int", "float") and -1e300 < value < 1e300:
        return value + 1009 * (1 + (value if value > 0 else -value))
    if kind == "dict":
        return {"$token": 0, **value}
    tails = {"str": "$token", "bytes": b"$token", "list": ["$token"], "tuple": ("$token",)}
    return value + tails[kind] if kind in tails else "$token"
"""


class Python(Language):
    def canary(self, token: str, test_callee: str | None) -> tuple[str, str]:
        return f"test_{token}", f"def test_{token}():\n    assert False"

    def insert_helpers(self, text: str, root: Node, first: "Node | None", helpers: str) -> list[Edit]:
        return [insert_before(first, helpers) if first else insert(len(text), f"\n{helpers}")]

    def insert_mark(self, text: str, place: Node, call: str) -> list[Edit]:
        if (parent := place.parent()) is None:
            return [insert(len(text), f"\n{call}\n")]
        return wrap(place, f"({call} or ") if parent.kind() == "elif_clause" else [insert_statement(text, place, call)]

    def imports(self, text: str) -> list[tuple[str, str]]:
        whole = re.findall(r"(?m)^[ \t]*import ((\w++)[\w., ]*)$", text)
        return [*re.findall(r"from ([\w.]+) import (\([^()]*\)|.*)", text), *((it, names) for names, it in whole)]

    def import_name(self, path: PurePosixPath) -> str:
        return path.parent.name if path.stem in FOLDER_MODULES else path.stem


LANGUAGE = Python(
    name="Python",
    grammars={".py": "python"},
    kinds={
        "function": "function_definition lambda",
        "class": "class_definition",
        "call": "call",
        "member": "attribute",
        "index": "subscript",
        "if": "elif_clause",
        "ternary": "conditional_expression",
        "case": "case_clause",
        "loop": "for_in_clause",
        "raise": "raise_statement",
        "handler": "except_clause",
        "wrapper": "await case_pattern expression_list",
        "collection": "dictionary list set tuple",
        "binary": "binary_operator boolean_operator comparison_operator",
        "assignment": "assignment augmented_assignment named_expression",
        "sequence": "module block",
        "clause": "else_clause finally_clause case_clause except_clause",
        "preamble": "future_import_statement",
    },
    assertions=r"\b(raises|warns|deprecated_call)$",
    equality_assertions=r"assert(?!Not)\w*Equals?|assertIs|assert_(\w*equal|allclose)",
    truth_assertions="assertTrue|assertFalse",
    negatable_assertions=r"(self\.|(np|numpy)\.testing\.)?assert|(pytest\.)?raises\(",
    opposite_assertions={
        **{f"assert{it}": f"assertNot{it}" for it in ("In", "IsInstance", "Regex")},
        **{f"assertNot{it}": f"assert{it}" for it in ("In", "IsInstance", "Regex", "Equal")},
        "assertIsNone": "assertIsNotNone",
        "assertIsNotNone": "assertIsNone",
        "assertIsNot": "assertIs",
    },
    not_operator="not ",
    failure='raise AssertionError("{}")',
    expected_failure=r"@(\w+\.)*raises",
    mark_helpers=_MARK_HELPERS,
    imported_by_name=True,
    builtins={*dir(builtins), "tmp_path", "monkeypatch", "mocker"},
    external_modules={*sys.stdlib_module_names, "pytest"},
    code_runners={*_RUNNING_MODULES, "exec", "eval"},
)
