"""Declare Rust."""

from autofix.languages.base import Language

LANGUAGE = Language(
    name="Rust",
    grammars={".rs": "rust"},
    kinds={
        "function": "closure_expression function_item",
        "class": "impl_item",
        "call": "macro_invocation",
        "member": "field_expression",
        "if": "if_expression",
        "case": "match_arm",
        "loop": "for_expression",
        "return": "return_expression",
        "name": "self",
        "wrapper": "match_pattern reference_expression",
        "collection": "array_expression tuple_expression",
        "assignment": "const_item let_declaration static_item",
    },
    assertions=r"\bpanic$",
    equality_assertions="assert_eq",
    truth_assertions="assert",
    failure='assert!(false, "{}");',
    expected_failure="should_panic",
)
