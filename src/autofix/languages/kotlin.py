"""Declare Kotlin, with JUnit and kotlin.test."""

from autofix.languages.base import Language

LANGUAGE = Language(
    name="Kotlin",
    grammars={".kt": "kotlin"},
    kinds={
        "function": "function_declaration",
        "class": "class_declaration",
        "call": "call_expression",
        "block": "control_structure_body function_body statements",
        "if": "if_expression",
        "loop": "for_statement",
        "return": "jump_expression",
        "handler": "catch_block",
        "name": "identifier simple_identifier",
        "wrapper": "parenthesized_expression value_argument",
        "binary": (
            "additive_expression comparison_expression conjunction_expression disjunction_expression "
            "equality_expression multiplicative_expression"
        ),
        "assignment": "assignment",
    },
    equality_assertions=r"assert(?!Not)\w*Equals?",
    truth_assertions="assertTrue|assertFalse",
)
