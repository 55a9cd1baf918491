"""Declare Java, with JUnit."""

from autofix.languages.base import Language

LANGUAGE = Language(
    name="Java",
    grammars={".java": "java"},
    kinds={
        "function": "constructor_declaration lambda_expression",
        "call": "method_invocation",
        "member": "field_access",
        "index": "array_access",
        "ternary": "ternary_expression",
        "raise": "throw_statement",
        "name": "this",
        "assignment": "variable_declarator",
    },
    equality_assertions=r"assert(?!Not)\w*Equals?",
    truth_assertions="assertTrue|assertFalse",
    failure='if (true) throw new AssertionError("{}");',
    expected_failure=r"expected\s*=\s*\w+\.class",
)
