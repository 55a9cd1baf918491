"""Declare Dart, with its `test` package."""

from autofix.languages.base import Language

LANGUAGE = Language(
    name="Dart",
    grammars={".dart": "dart"},
    kinds={
        "function": "function_declaration function_expression method_declaration",
        "class": "class_declaration",
        "call": "call_expression new_expression",
        "member": "member_expression",
        "index": "index_expression",
        "block": "block function_body",
        "if": "if_statement",
        "ternary": "conditional_expression",
        "loop": "for_statement",
        "return": "return_statement",
        "raise": "throw_expression",
        "handler": "catch_clause",
        "name": "identifier",
        "wrapper": "await_expression expression_statement parenthesized_expression",
        "collection": "list_literal set_or_map_literal",
        "pair": "pair",
        "binary": (
            "additive_expression equality_expression logical_and_expression logical_or_expression "
            "multiplicative_expression relational_expression"
        ),
        "assignment": "assignment_expression initialized_variable_definition",
    },
    tests_are_calls=True,
    failure='if (1 > 0) throw StateError("{}");',
    imported_by_name=True,
)
