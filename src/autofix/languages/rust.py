"""Declare Rust."""

from autofix.languages.base import Language

LANGUAGE = Language(
    name="Rust",
    grammars={".rs": "rust"},
    kinds={
        "function": "closure_expression function_item",
        "class": "impl_item",
        "call": "call_expression macro_invocation",
        "member": "field_expression",
        "index": "index_expression",
        "block": "block",
        "if": "if_expression",
        "case": "match_arm",
        "loop": "for_expression",
        "return": "return_expression",
        "name": "identifier self",
        "wrapper": "await_expression expression_statement match_pattern parenthesized_expression reference_expression",
        "collection": "array_expression tuple_expression",
        "binary": "binary_expression",
        "assignment": "assignment_expression const_item let_declaration static_item",
    },
    assertions=r"\bpanic$",
    equality_assertions="assert_eq",
    truth_assertions="assert",
    failure='assert!(false, "{}");',
    expected_failure="should_panic",
)
