"""This module defines what a language declares. A check is left out where the language declares nothing for it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from autofix.languages.edits import Edit, Node

Definition = Literal["function", "class", "assignment"]
Statement = Literal["block", "if", "case", "loop", "return", "raise", "handler"]
Expression = Literal["call", "member", "index", "name", "ternary", "binary", "collection", "pair", "wrapper"]
"""A `wrapper`, such as parentheses, holds one node and does not change its value."""
MarkPlace = Literal["sequence", "clause", "control", "preamble"]
"""Coverage marks need these. A `sequence` holds statements, a `clause` is a later part of one (`else`), a `control`
statement may have a body without braces, and a `preamble` must stay first in its file."""
Construct = Definition | Statement | Expression | MarkPlace

COMMON_KINDS: Mapping[Construct, str] = {
    "function": "function_declaration method_declaration",
    "class": "class_declaration",
    "call": "call_expression",
    "index": "index_expression",
    "block": "block",
    "if": "if_statement",
    "loop": "for_statement",
    "return": "return_statement",
    "handler": "catch_clause",
    "name": "identifier",
    "wrapper": "await_expression expression_statement parenthesized_expression",
    "pair": "pair",
    "binary": "binary_expression",
    "assignment": "assignment_expression",
}
"""Many grammars use these node kinds, so no language needs to declare them."""
FOLDER_MODULES = ("__init__", "__main__", "index")


@dataclass(frozen=True, kw_only=True)
class Language:
    name: str
    grammars: Mapping[str, str]
    """This maps each file suffix to the ast-grep grammar that parses it."""
    kinds: Mapping[Construct, str]
    """This maps each construct to the grammar's node kinds for it that `COMMON_KINDS` lacks, separated by spaces."""
    is_code: bool = True
    """This is false for a data format."""
    refused_input: str = ""
    """Where `catch` cannot name a type, this pattern matches the errors for which it is right to catch everything."""

    tests_are_calls: bool = False
    """Tests are declared as in `it("title", …)`, and not as functions."""
    assertions: str = ""
    """This pattern finds the callee of an assertion that is not named `assert…`, `expect…` or the like."""
    equality_assertions: str = ""
    """This pattern matches the method names that assert that two values are equal."""
    truth_assertions: str = ""
    """This pattern matches the method names that assert that their first argument is true, or false."""
    negatable_assertions: str = ""
    """This pattern matches the start of the assertions that are known well enough to be negated."""
    opposite_assertions: Mapping[str, str] = field(default_factory=dict)
    not_operator: str = "!"
    failure: str = ""
    """This statement fails a test. `{}` stands for its message."""
    expected_failure: str = ""
    """This pattern finds the annotation with which a test passes by failing."""
    mark_helpers: str = ""
    """This template defines `$mark(n)`, which creates `$token-n` in the temp folder, and `$other(value)`, which
    returns a similar but unequal value. A language that has it also overrides `insert_helpers` and `insert_mark`."""

    imported_by_name: bool = False
    """A file is used only by the files that name it."""
    builtins: Collection[str] = ()
    """A test can use these names without an import, and none of them leads to the project's code."""
    external_modules: Collection[str] = ()
    code_runners: Collection[str] = ()
    """These modules and functions run code that a test only names."""

    def failing_statement(self, message: str, parameters: list[str]) -> str:
        """Return a statement that fails a test with these parameters, or "" if none is known."""
        return self.failure.format(message)

    def canary(self, token: str, test_callee: str | None) -> tuple[str, str] | None:
        """Return the name and the code of a test that always fails. `test_callee` declares the file's own tests."""
        return None

    def insert_helpers(self, text: str, root: Node, first: "Node | None", helpers: str) -> list[Edit]:
        """Add the filled-in `mark_helpers` to a file. `first` is its first statement that code may precede."""
        return []

    def insert_mark(self, text: str, place: Node, call: str) -> list[Edit]:
        """Make `call` run whenever `place` does. The file's root stands for the file being loaded."""
        return []

    def imports(self, text: str) -> list[tuple[str, str]]:
        """Return each module that a file imports, with the text that lists the names that it binds."""
        return []

    def may_import(self, text: str, name: str) -> bool:
        """Tell whether a file that holds this import name may mean the module by it."""
        return True

    def import_name(self, path: PurePosixPath) -> str:
        """Return a word that every importer of the file contains, or "" if there is none."""
        # A folder's index is also reached as "..", or by its package's name.
        return path.stem if self.imported_by_name and path.stem not in FOLDER_MODULES else ""
