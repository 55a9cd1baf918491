"""Tell which test functions an edit of a test file can affect. In doubt, it may affect them all."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from autofix.ecosystems.base import TestFileEdit

# pytest and unittest look for these names, so defining one acts on every test of the file.
_READ_BY_THE_RUNNER = re.compile(r"(?i)set_?up.*|tear_?down.*|pytest.+|load_tests|__.*|\*")


def compare_test_files(before: bytes, after: bytes) -> TestFileEdit | None:
    """Sort the file's tests by what the edit does to them. Return None if it changes anything that they share."""
    try:
        old, new = ast.parse(before), ast.parse(after)
        old_uses, new_uses = _names_used(old), _names_used(new)
        old_tests, new_tests = _take_out_tests(old), _take_out_tests(new)
        taken = old_uses | {name for statement in _statements(old) for name in _bound_by(statement)}
        shared = (statement for statement in _statements(new) if not _only_defines_new_names(statement, taken))
        if list(map(ast.dump, shared)) != list(map(ast.dump, _statements(old))):
            return None
    except (SyntaxError, ValueError, RecursionError):
        return None
    edit = TestFileEdit(
        added=[name for name in new_tests if name not in old_tests],
        altered=[name for name in old_tests if old_tests[name] != new_tests.get(name)],
        unchanged=[name for name in old_tests if old_tests[name] == new_tests.get(name)],
    )
    # A test that is called, or whose class is inherited from, also runs under other names.
    names = {part for name in (*edit.added, *edit.altered) for part in name.split("::")}
    return edit if names.isdisjoint(old_uses | new_uses) else None


def _take_out_tests(node: ast.Module | ast.ClassDef, prefix: str = "") -> dict[str, list[str]]:
    """Remove the test functions from the syntax tree, and return their definitions by pytest's name for them."""
    tests: defaultdict[str, list[str]] = defaultdict(list)
    for statement in list(node.body):
        if isinstance(statement, ast.ClassDef):
            for name, definitions in _take_out_tests(statement, f"{prefix}{statement.name}::").items():
                tests[name] += definitions
        elif isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef) and _is_test(statement):
            tests[prefix + statement.name].append(ast.dump(statement))
            node.body.remove(statement)
    return dict(tests)


def _is_test(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    is_fixture = any("fixture" in name for it in function.decorator_list for name in _names_used(it) - {"usefixtures"})
    return function.name.startswith("test") and not is_fixture


def _statements(module: ast.Module) -> Iterator[ast.stmt]:
    """Yield the module's statements, with one import for each imported name."""
    for statement in module.body:
        if isinstance(statement, ast.Import):
            yield from (ast.Import([name]) for name in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            yield from (ast.ImportFrom(statement.module, [name], statement.level) for name in statement.names)
        else:
            yield statement


def _only_defines_new_names(statement: ast.stmt, taken: set[str]) -> bool:
    names = _bound_by(statement)
    is_new = bool(names) and not any(name in taken or _READ_BY_THE_RUNNER.fullmatch(name) for name in names)
    is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
    may_be_fixture = not isinstance(statement, ast.ClassDef) and "fixture" in ast.dump(statement)
    return is_new and not is_future and not may_be_fixture and not _calls_on_import(statement)


def _calls_on_import(node: ast.AST) -> bool:
    """Say whether loading the code calls something other than pytest, which may alter what the old tests see."""
    if isinstance(node, ast.Call) and not ast.unparse(node.func).startswith("pytest."):
        return True
    run_later = node.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else []
    return any(_calls_on_import(child) for child in ast.iter_child_nodes(node) if child not in run_later)


def _bound_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Import(names=[name]) | ast.ImportFrom(names=[name]):
            return [name.asname or name.name.partition(".")[0]]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [statement.name]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
    return []


def _names_used(tree: ast.AST) -> set[str]:
    """Return the variables, members and parameters that the code mentions. A parameter may name a fixture."""
    return {name for node in ast.walk(tree) for key in ("id", "attr", "arg") if (name := getattr(node, key, None))}
