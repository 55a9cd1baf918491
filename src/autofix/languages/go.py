"""Declare Go, with its `testing` package and testify."""

from autofix.languages.base import Language


class Go(Language):
    def failing_statement(self, message: str, parameters: list[str]) -> str:
        # A panic would also end the canary, so it is the last resort.
        return f'{parameters[0]}.Fatal("{message}");' if parameters and parameters[0] != "_" else f'panic("{message}");'

    def canary(self, token: str, test_callee: str | None) -> tuple[str, str]:
        return f"Test_{token}", f"func Test_{token}(t *testing.T) {{ t.Fail() }}"


LANGUAGE = Go(
    name="Go",
    grammars={".go": "go"},
    kinds={
        "function": "func_literal",
        "member": "selector_expression",
        "block": "statement_list",
        "case": "expression_case",
        "loop": "range_clause",
        "wrapper": "expression_list literal_element",
        "collection": "literal_value",
        "pair": "keyed_element",
        "assignment": "assignment_statement const_spec short_var_declaration var_spec",
    },
    assertions=r"^\w{1,4}\.(Error|Fatal|Fail)|(^|[.:])_?require\.|\bpanic$",
    equality_assertions="Equal",
)
