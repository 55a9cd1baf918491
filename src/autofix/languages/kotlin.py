"""Declare Kotlin, with JUnit and kotlin.test."""

from autofix.languages.base import Language

LANGUAGE = Language(
    name="Kotlin",
    grammars={".kt": "kotlin"},
    kinds={
        "block": "control_structure_body function_body statements",
        "if": "if_expression",
        "return": "jump_expression",
        "handler": "catch_block",
        "name": "simple_identifier",
        "wrapper": "value_argument",
        "binary": (
            "additive_expression comparison_expression conjunction_expression disjunction_expression "
            "equality_expression multiplicative_expression"
        ),
        "assignment": "assignment",
    },
    equality_assertions=r"assert(?!Not)\w*Equals?",
    truth_assertions="assertTrue|assertFalse",
)
