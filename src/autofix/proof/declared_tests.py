"""Read from a test file's text whether code elsewhere can change its tests, and whether it can affect other files.

These readings only decide how much is run. In doubt they answer so that more runs.
"""

import re
from collections import Counter

from autofix.languages import syntax
from autofix.languages.assertions import body_of_test
from autofix.languages.edits import Node
from autofix.languages.syntax import ParsedFile

_TEST = re.compile(r"(it|test|specify)(\.(serial|concurrent))?")
_GROUP = re.compile(r"describe|context|suite")
_HOOK = re.compile(r"(test\.)?(before|after)(Each|All)?|(vi|jest)\.mock")
_DECLARATION = re.compile(r"import_|_(declaration|definition)$|^(hash_bang_line|empty_statement)$")

_ASSIGNED_TO = re.compile(r"(?<![\w.])(\w{1,100})[.\[][\w.\[\]'\"]{1,200} ?[-+*|]?=(?![=>])")
_PATCHING_CALL = re.compile(r"(?<![\w.])setattr\(|\)\.start\(\)|Object\.(assign|defineProperty)\(|\.stub\(")


def fixed_test_count(source: ParsedFile) -> int | None:
    """Count the tests of a file that declares each one outright. Return None if a loop, condition or helper may."""
    return _count(syntax.parts(source.root)) if source.language.tests_are_calls else None


def only_adds_declarations(before: ParsedFile, after: ParsedFile) -> bool:
    """Say whether all that is new at a file's top level is imports, definitions and tests, which patch nothing."""
    old = {statement.text() for statement in syntax.parts(before.root)}
    new = (statement for statement in syntax.parts(after.root) if statement.text() not in old)
    is_declared = all(_declares(it) or _TEST.fullmatch(_callee(it)) or _GROUP.fullmatch(_callee(it)) for it in new)
    return is_declared and not _may_leave_a_patch(before, after)


def _may_leave_a_patch(before: ParsedFile, after: ParsedFile) -> bool:
    """Say whether a new line alters something imported. Inside a test too, that outlasts it unless it is undone."""
    imported = set(re.findall(r"\w+", " ".join(" ".join(pair) for pair in after.language.imports(after.text))))
    new = Counter(after.text.splitlines()) - Counter(before.text.splitlines())
    return any(_PATCHING_CALL.search(line) or not imported.isdisjoint(_ASSIGNED_TO.findall(line)) for line in new)


def _count(statements: list[Node]) -> int | None:
    total = 0
    for statement in statements:
        callee, call = _callee(statement), syntax.unwrap(statement)
        if _GROUP.fullmatch(callee) and (body := body_of_test(call)):
            if (inside := _count(syntax.statements(body))) is None:
                return None
            total += inside
        elif _TEST.fullmatch(callee) and not _has_subtests(call):
            total += 1
        elif not (_HOOK.fullmatch(callee) or (_declares(statement) and not _has_subtests(statement))):
            return None
    return total


def _has_subtests(node: Node) -> bool:
    inner = (call for call in node.find_all(kind="call_expression") if call != node and body_of_test(call))
    return any(_TEST.fullmatch(syntax.method(call)) for call in inner)


def _callee(statement: Node) -> str:
    call = syntax.unwrap(statement)
    return syntax.callee(call) if call.kind() in syntax.CALLS else ""


def _declares(statement: Node) -> bool:
    inner = syntax.unwrap(statement)
    target = inner.field("left") if inner.kind() == "assignment" else None
    names_a_value = target is not None and target.kind() in syntax.NAMES
    return bool(_DECLARATION.search(statement.kind())) or syntax.is_docstring(statement) or names_a_value
