"""Declare JavaScript and TypeScript, with their usual test runners."""

import re

from autofix.languages.base import Language
from autofix.languages.edits import Edit, Node, insert, insert_before, wrap

_MARK_HELPERS = """
function $mark(place) {
  if ($mark[place]) return;
  $mark[place] = true;
  try {
    const files = process.getBuiltinModule ? process.getBuiltinModule('fs') : require('fs');
    files.mkdirSync(process.env.TMPDIR + '/$token-' + place);
  } catch (error) {}
}
function $other(value) {
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'string') return value + '$token';
  if (typeof value === 'number' && Math.abs(value) < 1e300) return value + 1009 * (1 + Math.abs(value));
  return Array.isArray(value) ? value.concat(['$token']) : '$token';
}
"""
_IMPORT = re.compile(r"(?:import|const|let|var) ([\w\s{},*:]{1,1000}?)(?:from |= require\()['\"]([^'\"]+)")
_GLOBALS = {"Object", "Array", "JSON", "Math", "String", "Number", "Boolean", "Date", "Error", "Set", "Map", "Reflect"}
_RUNNER_GLOBALS = {"assert", "expect", "it", "test", "t", "jest", "vi", "done"}


class JavaScript(Language):
    def canary(self, token: str, test_callee: str | None) -> tuple[str, str] | None:
        if test_callee is None:
            return None
        declare = re.split(r"\.(?!test\b)|\(", test_callee)[0]
        # The name that declares tests may exist only inside a group.
        return token, f';try {{ {declare}("{token}", () => {{ throw new Error("canary"); }}); }} catch (e) {{}}'

    def insert_helpers(self, text: str, root: Node, first: "Node | None", helpers: str) -> list[Edit]:
        code = [it for it in root.children() if it.is_named() and not re.search("comment|hash_bang", it.kind())]
        return [*(insert_before(it, "// @ts-nocheck\n") for it in code[:1]), insert(len(text), helpers)]

    def insert_mark(self, text: str, place: Node, call: str) -> list[Edit]:
        if (parent := place.parent()) is None:
            return [insert(len(text), f"\n;{call};\n")]
        if parent.kind() in self.kinds["sequence"].split():
            return [insert_before(place, f";{call};")]
        return wrap(place, f"({call} , ") if parent.kind() == "arrow_function" else wrap(place, f"{{{call};", "}")

    def imports(self, text: str) -> list[tuple[str, str]]:
        return [(it if it == "node:test" else it.removeprefix("node:"), names) for names, it in _IMPORT.findall(text)]

    def may_import(self, text: str, name: str) -> bool:
        """Look for a path that ends in the name. A test file is often named after a function that all tests call."""
        return bool(re.search(rf"""[/'"`]{re.escape(name)}(\.\w+)?['"`?]""", text))


LANGUAGE = JavaScript(
    name="JavaScript",
    grammars={
        **dict.fromkeys((".js", ".jsx", ".cjs", ".mjs", ".tsx"), "tsx"),
        **dict.fromkeys((".ts", ".cts", ".mts"), "typescript"),
    },
    kinds={
        "function": "arrow_function function_expression generator_function_declaration method_definition",
        "class": "class",
        "call": "new_expression",
        "member": "member_expression",
        "index": "subscript_expression",
        "block": "statement_block",
        "ternary": "ternary_expression",
        "case": "switch_case",
        "loop": "for_in_statement",
        "raise": "throw_statement",
        "name": "shorthand_property_identifier this",
        "collection": "array object",
        "assignment": "augmented_assignment_expression public_field_definition variable_declarator",
        "sequence": "program statement_block switch_case switch_default",
        "clause": "else_clause finally_clause switch_case switch_default catch_clause",
        "preamble": "hash_bang_line",
        "control": "if_statement else_clause for_statement for_in_statement while_statement",
    },
    refused_input=r"SyntaxError|URIError|Invalid URL|InvalidCharacter|\bE[A-Z]{4,}\b",
    tests_are_calls=True,
    assertions=(
        r"^\w{1,4}\.(error|fail|ok$|true$|false$|is|not|same|strict|deep|equal|throws|rejects|doesNot|match|has|ifErr)"
    ),
    equality_assertions=r"toBe|to(Strict)?Equal|toBeCloseTo|eql?|is|(deep)?([sS]trict)?[eE]quals?|(strictS|s)ame",
    truth_assertions="assert|ok|notOk|true|false|isTrue|isFalse",
    negatable_assertions=r"(chai\.)?assert|expect\(|t\.",
    opposite_assertions={
        "throws": "doesNotThrow",
        "doesNotThrow": "throws",
        "notEqual": "equal",
        "notStrictEqual": "strictEqual",
    },
    failure='throw new Error("{}");',
    mark_helpers=_MARK_HELPERS,
    imported_by_name=True,
    builtins={*_GLOBALS, *_RUNNER_GLOBALS, "require", "console", "process", "Buffer"},
    external_modules={"fs", "path", "assert", "url", "chai", "vitest", "tape", "node:test"},
)
