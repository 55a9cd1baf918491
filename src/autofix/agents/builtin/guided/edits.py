"""Turn a weak model's answer into a test file or a changed source file."""

import ast
import re
import textwrap
from collections.abc import Collection, Iterable, Sequence
from typing import cast

from autofix.agents.builtin.guided import snippets
from autofix.agents.builtin.guided.locate import Function
from autofix.agents.builtin.guided.snippets import Definition, Import, UnusableAnswer, names_bound, names_used

_OFTEN_FORGOTTEN = ("pytest", "unittest", "re", "math", "json", "os", "sys", "itertools", "functools", "collections")


def as_test_file(answer: str, issue: str, function: Function, module: str) -> str:
    """Return a file with one test that imports the real code. Weak models paste a copy, or invent a module name."""
    real = {name for node in function.module.body if not isinstance(node, Import) for name in names_bound(node)}
    found = [node for node, _ in snippets.statements(answer) if not names_bound(node) & real]
    test = _first_test(found, function.name)
    _keep_reported_assertions(test, issue)
    support = _needed_by(test, [node for node in found if not _is_test(node)])
    used = names_used(test, *support)
    if not used & (real | {module.partition(".")[0]}) and not any(isinstance(n, ast.ImportFrom) for n in support):
        raise UnusableAnswer(f"The test must call `{function.title}`.")
    imports = [ast.unparse(node) for node in support if isinstance(node, Import)]
    imports += _forgotten_imports(used, support, real)
    own = f"from {module} import {', '.join(sorted(used & real))}" if used & real else ""
    head = "\n\n".join(filter(None, ["\n".join(sorted(imports)), own]))
    body = [ast.unparse(node) for node in (*support, test) if not isinstance(node, Import)]
    return "\n\n\n".join(filter(None, [head, *body])) + "\n"


def with_new_function(answer: str, function: Function) -> str:
    """Return the function's file with the model's version in its place, and all else as it was."""
    found = list(snippets.statements(answer))
    versions = [
        (member, lines)
        for node, lines in found
        for member in (node.body if isinstance(node, ast.ClassDef) else [node])
        if isinstance(member, Definition) and member.name == function.name and _logic(member) != _logic(function.node)
    ]
    if not versions:
        raise UnusableAnswer(f"Your answer held no changed version of `{function.name}`. The code has to change.")
    new, new_lines = versions[-1]
    top = function.module.body
    known = {name for node in top for name in names_bound(node)}
    support = _needed_by(new, [node for node, _ in found if not names_bound(node) & (known | {new.name})])
    imports = [ast.unparse(node) for node in support if isinstance(node, Import)]
    imports += _forgotten_imports(names_used(new, *support), support, known)
    helpers = [line for node in support if not isinstance(node, Import) for line in (ast.unparse(node), "", "")]

    # From the bottom up, so that line numbers hold. The decorators stay the file's own.
    old, lines = function.node, snippets.lines_of(function.file_text)
    indent = lines[old.lineno - 1][: old.col_offset]
    body = textwrap.dedent("\n".join(_with_docstring_of(old, lines, new, new_lines)))
    lines[old.lineno - 1 : old.end_lineno] = [textwrap.indent(body, indent)]
    outermost = next(node for node in top if snippets.first_line(node) <= old.lineno <= (node.end_lineno or 0))
    lines[snippets.first_line(outermost) - 1 : snippets.first_line(outermost) - 1] = helpers
    if imports:
        at = _end_of_header(top)
        lines[at:at] = imports if at else [*imports, "", ""]
    text = "\n".join(lines)
    if not snippets.parsed(text):
        raise UnusableAnswer("Your function was not valid Python in its place.")
    return text.replace("\n", "\r\n") if "\r\n" in function.file_text else text


def _is_test(node: ast.stmt) -> bool:
    return isinstance(node, Definition | ast.ClassDef) and node.name.lower().startswith("test")


def _first_test(found: Sequence[ast.stmt], subject: str) -> Definition | ast.ClassDef:
    for node in found:
        if isinstance(node, Definition | ast.ClassDef) and _is_test(node) and _asserts(node):
            return node
    loose = [node for node in found if isinstance(node, ast.Assert | ast.Assign | ast.With | ast.Expr)]
    if not any(map(_asserts, loose)):
        raise UnusableAnswer("Your answer held no test function with an `assert`.")
    test = cast(ast.FunctionDef, ast.parse(f"def test_{subject.strip('_')}(): ...").body[0])
    test.body = list(loose)
    return test


def _asserts(node: ast.stmt) -> bool:
    return bool(re.search(r"\bassert|\braises\(", ast.unparse(node)))


def _keep_reported_assertions(test: Definition | ast.ClassDef, issue: str) -> None:
    """Drop assertions on values that the report lacks. Weak models get them wrong, and the test could never pass."""

    def is_reported(check: ast.Assert) -> bool:
        values = [part.value for part in ast.walk(check.test) if isinstance(part, ast.Constant)]
        return all(re.search(rf"(?<!\w){re.escape(repr(value).strip(chr(39)))}(?!\w)", issue) for value in values)

    checks = [node for node in test.body if isinstance(node, ast.Assert)]
    if reported := list(filter(is_reported, checks)):
        end = test.body.index(reported[-1]) + 1
        test.body = [node for node in test.body[:end] if node in reported or node not in checks]


def _needed_by(user: ast.stmt, offered: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Return the offered imports and definitions that `user` needs, also indirectly or as fixtures."""
    needed = [user]
    for node in needed:
        fixtures = {part.arg for part in ast.walk(node) if isinstance(part, ast.arg) and _is_test(user)}
        wanted = names_used(node) | fixtures
        wanted -= {name for part in ast.walk(node) if isinstance(part, ast.Assign) for name in names_bound(part)}
        needed += [other for other in offered if other not in needed and names_bound(other) & wanted]
    return [node for node in offered if node in needed[1:]]


def _forgotten_imports(used: set[str], support: Iterable[ast.stmt], known: Collection[str]) -> list[str]:
    bound = {name for node in support for name in names_bound(node)}
    return [f"import {name}" for name in _OFTEN_FORGOTTEN if name in used and name not in bound and name not in known]


def _logic(function: Definition) -> str:
    body = function.body[1:] if ast.get_docstring(function) is not None else function.body
    return "".join(map(ast.dump, [*function.args.defaults, *body]))


def _with_docstring_of(old: Definition, old_lines: list[str], new: Definition, new_lines: list[str]) -> list[str]:
    """Return the new function's lines, with the old docstring put back if the model dropped it."""
    lines = new_lines[new.lineno - 1 : new.end_lineno]
    doc, start = old.body[0], new.body[0]
    if ast.get_docstring(old) and not ast.get_docstring(new) and doc.lineno > old.lineno and start.lineno > new.lineno:
        text = textwrap.dedent("\n".join(old_lines[doc.lineno - 1 : doc.end_lineno]))
        at = snippets.first_line(start) - new.lineno
        while not lines[at - 1].strip() or lines[at - 1].lstrip().startswith("#"):
            at -= 1
        lines.insert(at, textwrap.indent(text, new_lines[start.lineno - 1][: start.col_offset]))
    return lines


def _end_of_header(top: Sequence[ast.stmt]) -> int:
    """Return the number of the last line of the module's docstring and first imports."""
    end = 0
    for index, node in enumerate(top):
        if not isinstance(node, Import) and not (index == 0 and isinstance(node, ast.Expr)):
            break
        end = node.end_lineno or end
    return end
