"""Declare Dart, with its `test` package."""

from autofix.languages.base import Language

LANGUAGE = Language(
    name="Dart",
    grammars={".dart": "dart"},
    kinds={
        "function": "function_expression",
        "call": "new_expression",
        "member": "member_expression",
        "block": "function_body",
        "ternary": "conditional_expression",
        "raise": "throw_expression",
        "collection": "list_literal set_or_map_literal",
        "binary": (
            "additive_expression equality_expression logical_and_expression logical_or_expression "
            "multiplicative_expression relational_expression"
        ),
        "assignment": "initialized_variable_definition",
    },
    tests_are_calls=True,
    failure='if (1 > 0) throw StateError("{}");',
    imported_by_name=True,
)
