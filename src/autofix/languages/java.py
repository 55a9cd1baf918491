"""Declare Java, with JUnit."""

from autofix.languages.base import Language

LANGUAGE = Language(
    name="Java",
    grammars={".java": "java"},
    kinds={
        "function": "constructor_declaration lambda_expression method_declaration",
        "class": "class_declaration",
        "call": "method_invocation",
        "member": "field_access",
        "index": "array_access",
        "block": "block",
        "if": "if_statement",
        "ternary": "ternary_expression",
        "loop": "for_statement",
        "return": "return_statement",
        "raise": "throw_statement",
        "handler": "catch_clause",
        "name": "identifier this",
        "wrapper": "expression_statement parenthesized_expression",
        "binary": "binary_expression",
        "assignment": "assignment_expression variable_declarator",
    },
    equality_assertions=r"assert(?!Not)\w*Equals?",
    truth_assertions="assertTrue|assertFalse",
    failure='if (true) throw new AssertionError("{}");',
    expected_failure=r"expected\s*=\s*\w+\.class",
)
