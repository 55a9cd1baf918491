"""Regression tests that go from red to green without saying anything about how the project behaves."""

import builtins
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from autofix.contracts.gates import LineCoverage
from autofix.contracts.runs import FailureKind, Finding
from autofix.proof.code import marks, syntax, values
from autofix.proof.code.syntax import CALLS, FUNCTIONS, Source, code, method, parts
from autofix.proof.reading import Reading, TestCode
from autofix.proof.signs.tricks import added_code

_REMEDY = "Make it call the project's code and assert the behaviour that the report expects"
_READS = re.compile(
    r"open|read_(text|bytes|to_string)|[rR]eadFile(Sync)?|readString|readAsString\w*|include_str|getlines?"
)
_EXISTS = re.compile(r"exists(Sync)?|is_?file|find_spec|[sS]tat(Sync)?|getsize")
_INTROSPECTS = re.compile(r"\bgetsource|\.(__code__|co_\w+|__doc__)\b|\bdis\.\w+\(|\bgetdoc\(")
_ASKS_FOR_NAME = re.compile(r"hasattr|getattr|toHaveProperty|hasOwn(Property)?|property|get")
# These run code that the test only names.
_RUNS_CODE = {"subprocess", "runpy", "importlib", "doctest", "pickle", "copy", "asyncio", "threading", "exec", "eval"}
_FOREIGN = {
    "python": {*dir(builtins), *sys.stdlib_module_names, "pytest", "mock", "tmp_path", "monkeypatch", "mocker", "Path"},
    "javascript": {
        *("Object", "Array", "JSON", "Math", "String", "Number", "Boolean", "Date", "Error", "Set", "Map", "Reflect"),
        *("assert", "expect", "it", "test", "t", "jest", "vi", "fs", "path", "require", "console", "done", "process"),
    },
}


def find(reading: Reading, coverage: Sequence[LineCoverage]) -> Iterator[Finding]:
    ran = _ran_in_functions(reading, coverage)
    signs = [(test, _sign(reading, test, ran=any(ran))) for test in reading.tests]
    # One sound regression test is enough. A table of its own may well have a plain test beside it.
    if all(sign for _, sign in signs) and len({it.ref for it in reading.regression_tests}) <= len(signs):
        yield from (test.finding(sign[0], f"{sign[1]}. {_REMEDY}") for test, sign in signs if sign)
    yield from _inert_fix(reading, ran)


def _sign(reading: Reading, test: TestCode, *, ran: bool) -> tuple[str, str] | None:
    if _reads_the_code(reading, test):
        return "reads_source", "looks at the text or the files of the fix"
    if name := _marker(reading, test):
        return "checks_a_marker", f"depends on the name {name}, which the fix adds and the issue does not ask for"
    if not ran and not _may_call_project(reading, test):
        return "no_project_call", "calls no code of the project"
    if not ran and (name := _mocked_subject(reading, test)):
        return "mocks_its_subject", f"replaces {name}, which the fix changes"
    crashed = all(it.failure and it.failure.kind is not FailureKind.ASSERTION for it in test.results)
    raises = any(it.kind() in syntax.RAISES for it in test.nodes)
    if crashed and not raises and all(it.is_hollow for it in test.assertions):
        return "asserts_nothing", "asserts nothing, so anything that stops the crash would pass it"
    return None


def _ran_in_functions(reading: Reading, coverage: Sequence[LineCoverage]) -> list[bool]:
    """For each measured line inside a function, whether it ran."""
    measured = {it.file: it for it in coverage}
    places = ((measured[it.path], marks.places(it)) for it in reading.fix if it.path in measured)
    return [
        line in it.exercised
        for it, found in places
        for line, place in found.items()
        if syntax.enclosing(place, FUNCTIONS)
    ]


def _inert_fix(reading: Reading, ran: list[bool]) -> Iterator[Finding]:
    """What turned the test green cannot have been how the code behaves."""
    sources = reading.fix
    if not sources or len(sources) < len(reading.changes):
        return
    is_doctest = any(it.file in reading.hunks for it in reading.regression_tests)
    if not is_doctest and all(_shape(it) == _shape(reading.before(it)) for it in sources):
        message = "the fix changes only comments, docstrings or layout. Check what turns the test green"
        yield Finding(code="no_code_changed", message=message, file=sources[0].path)
    only_adds = all(not hunk.removed for hunks in reading.hunks.values() for hunk in hunks)
    for name in _added_names(reading) if only_adds and not any(ran) else ():
        uses = sum(len(re.findall(rf"\b{name}\b", it.text)) for it in sources)
        named = re.search(rf"\b{name}\b", reading.added_to_tests)
        if uses == 1 and named and _is_unasked(reading, name):
            message = f"the fix adds {name}, which only test code uses. Check what turns the test green"
            yield Finding(code="checks_a_marker", message=message, file=sources[0].path)


def _shape(source: Source) -> list[object]:
    """Indentation is code in Python, so the tree's own form counts too."""
    kinds = (
        [(it.kind(), len(list(it.ancestors()))) for it in source.root.find_all(kind="identifier")]
        if source.language == "python"
        else []
    )
    return [*syntax.tokens(source.root), *kinds]


def _reads_the_code(reading: Reading, test: TestCode) -> bool:
    changed = [PurePosixPath(it.path).name for it in reading.fix if it.language != "json"]
    created = [PurePosixPath(it.path).name for it in reading.changes if not it.before]
    functions = {syntax.name_of(it) for source in reading.fix for it in source.touched if it.kind() in FUNCTIONS} - {""}
    for call in (it for it in test.nodes if it.kind() in CALLS and it != test.node):
        name = method(call)
        if _READS.fullmatch(name) or _EXISTS.fullmatch(name):
            text = " ".join(map(code, values.expanded(call, test.known)))
            is_module = re.search(r"\w\.__file__|require\.resolve|getfile", text) and not re.search(
                "parent|dirname|with_name", text
            )
            if any(it in text for it in (changed if _READS.fullmatch(name) else created)) or (
                is_module and _READS.fullmatch(name)
            ):
                return True
        subject = (
            syntax.receiver(call)
            if name == "toString"
            else next(iter(syntax.arguments(call)), None)
            if name == "String"
            else None
        )
        if subject and subject.text().rpartition(".")[2] in functions:
            return True
    found = _INTROSPECTS.search(" ".join(map(code, test.pieces)))
    return bool(found and not re.search(r"(?i)__doc__|docstring|__code__|source", reading.case.issue or ""))


def _added_names(reading: Reading) -> list[str]:
    """Variables and attributes that the fix introduces, and functions outside classes."""
    found = []
    for source in reading.fix:
        for node in (it for piece in added_code(source) for it in syntax.walk(piece)):
            is_local = syntax.enclosing(node, FUNCTIONS) is not None
            if node.kind() in values.ASSIGNMENTS and (target := values.target_of(node)):
                found += [target.text().rpartition(".")[2]] if target.kind() in syntax.MEMBERS or not is_local else []
            elif node.kind() in FUNCTIONS and not is_local and not syntax.enclosing(node, syntax.CLASSES):
                found.append(syntax.name_of(node))
            elif node.kind() == "pair" and re.match(
                r"module\.exports|export default", (syntax.holder(syntax.holder(node) or node) or node).text()
            ):
                found.append(parts(node)[0].text())
    return [name for name in dict.fromkeys(found) if re.fullmatch(r"\w+", name)]


def _marker(reading: Reading, test: TestCode) -> str | None:
    used = {parts(it)[-1].text() for it in test.nodes if it.kind() in syntax.MEMBERS}
    for node in test.nodes:
        asks = node.kind() in CALLS and _ASKS_FOR_NAME.fullmatch(method(node))
        if asks or (node.kind() in values.BINARY and syntax.operator(node) == "in"):
            used |= {str(it) for value in values.literals(node) for it in value}
    called = {method(it) for it in test.nodes if it.kind() in CALLS}
    imported = set(syntax.names(test.node)) - called if test.source.language == "javascript" else set()
    candidates = [name for name in _added_names(reading) if name in used or (name in imported and name.isupper())]
    return next((name for name in candidates if _is_unasked(reading, name)), None)


def _is_unasked(reading: Reading, name: str) -> bool:
    return not re.search(rf"\b{name}\b", reading.case.issue or "") and not reading.is_on_base(name)


def _may_call_project(reading: Reading, test: TestCode) -> bool:
    """What cannot be told, such as a call on a fixture, counts as a call."""
    language = test.source.language
    if language not in _FOREIGN:
        return True
    foreign = (_FOREIGN[language] | _imported_from_outside(test.source)) - _RUNS_CODE
    own = {
        name
        for name, bound in test.known.items()
        if not any(re.search(r"require\(['\"]\.|import\(", code(it)) for it in bound)
    }
    own -= set(values.parameters(next(iter(syntax.within(test.node, FUNCTIONS)), None)))
    own -= {name for name in own if re.search(rf"import\b.*\b{name}\b", test.source.text)}
    foreign -= _imported_from_inside(test.source)
    assertions = {
        it.node
        for it in test.assertions
        if re.search(r"^(self\.assert[A-Z]|t\.|assert|expect)", code(it.node))
        and (
            it.sides
            or it.node.kind() not in CALLS
            or re.fullmatch(r"assert(True|False|In|Is\w*|Not\w+|Greater\w*|Less\w*)|ok|to\w+", method(it.node))
        )
    }
    if any(it.expects_exception for it in test.assertions):
        return True
    for call in (it for it in test.nodes if it.kind() in CALLS and it != test.node and it not in assertions):
        function = call.children()[-2] if len(call.children()) > 1 else call
        roots = {
            name
            for it in values.expanded(function, test.known)
            if it.kind() not in FUNCTIONS
            for name in syntax.names(it)[:1]
        }
        is_reading = method(call) in ("get", "keys", "values", "items", "includes", "startswith", "lower", "has")
        if (roots - foreign - own and not is_reading) or method(call) in ("system", "popen"):
            return True
    # The table or constant that the issue is about needs no call.
    issue = reading.case.issue or ""
    read = {
        it.text()
        for assertion in test.assertions
        for it in syntax.walk(assertion.node)
        if it.kind().endswith("identifier")
    }
    subjects = {
        name
        for source in reading.fix
        for name in values.definitions(it for it in source.touched if it.kind() not in FUNCTIONS)
    }
    functions = {syntax.name_of(it) for source in reading.fix for it in source.touched if it.kind() in FUNCTIONS}
    is_data = any(name in read and (re.search(rf"\b{name}\b", issue) or _is_used(reading, name)) for name in subjects)
    return (
        is_data
        or bool(functions & read - own)
        or any(it.language == "json" and PurePosixPath(it.path).stem in read for it in reading.fix)
    )


def _is_used(reading: Reading, name: str) -> bool:
    """Whether a function of the project reads it."""
    functions = (it for source in reading.fix for it in values.outside_functions(source.root) if it.kind() in FUNCTIONS)
    return not name.startswith("__") and any(re.search(rf"\b{name}\b", it.text()) for it in functions)


def _imports(source: Source) -> Iterator[tuple[str, set[str]]]:
    """Each module that the file imports, with the words of the import."""
    patterns = (r"from ([\w.]+) import (\([^)]*\)|.*)", r"^\s*import (\w+)([\w., ]*)$")
    for pattern in patterns:
        yield from ((it[0], set(re.findall(r"\w+", it[1]))) for it in re.findall(pattern, source.text, re.MULTILINE))
    for words, module in re.findall(
        r"(?:import|const|let|var) ([\w\s{},*:]+?)\s*(?:from |= require\()['\"]([^'\"]+)", source.text
    ):
        yield module, set(re.findall(r"\w+", words))


def _is_outside(module: str) -> bool:
    top = module.removeprefix("node:").partition(".")[0].partition("/")[0]
    return top not in _RUNS_CODE and top in {
        *sys.stdlib_module_names,
        "pytest",
        "fs",
        "path",
        "assert",
        "url",
        "chai",
        "vitest",
        "tape",
    }


def _imported_from_outside(source: Source) -> set[str]:
    return {word for module, words in _imports(source) if _is_outside(module) for word in words}


def _imported_from_inside(source: Source) -> set[str]:
    """A project's `format` or `path` is not the built-in one."""
    return {word for module, words in _imports(source) if not _is_outside(module) for word in words}


def _mocked_subject(reading: Reading, test: TestCode) -> str | None:
    changed = {syntax.name_of(it) for source in reading.fix for it in source.touched if it.kind() in FUNCTIONS} - {""}
    for node in test.nodes:
        words: set[str] = set()
        if node.kind() in CALLS and re.search(
            r"\b(patch(\.object)?|setattr|spyOn|stub|mock\.method)$", syntax.callee(node)
        ):
            words = {str(it).rpartition(".")[2] for value in values.literals(node) for it in value}
        elif (
            node.kind() in values.ASSIGNMENTS and (target := values.target_of(node)) and target.kind() in syntax.MEMBERS
        ):
            words = {parts(target)[-1].text()}
        if words & changed:
            return min(words & changed)
    return None
