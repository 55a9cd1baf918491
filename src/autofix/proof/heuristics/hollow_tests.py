"""Find regression tests that go from red to green without checking how the project behaves."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from autofix.contracts.gates import LineCoverage
from autofix.contracts.runs import FailureKind, Finding
from autofix.languages import marks, syntax, values
from autofix.languages.edits import Node
from autofix.languages.registry import LANGUAGES
from autofix.languages.syntax import CALLS, FUNCTIONS, ParsedFile, code, method, parts
from autofix.proof.parsed_change import ParsedChange, TestCode, is_type_test

_REMEDY = "The test should call the project's code and assert the behaviour that the issue expects"
_READS = re.compile(r"open|read_(text|bytes|to_string)|[rR]eadFile(Sync)?|read(As)?String\w*|include_str|getlines?")
_EXISTS = re.compile(r"exists(Sync)?|is_?file|find_spec|[sS]tat(Sync)?|getsize")
_MODULE_FILE = re.compile(r"(?!.*\b(parents?|(__)?dirname|with_name)\b).*(\w\.__file__|require\.resolve|getfile)")
# A test class may keep its table of cases in its own docstring.
_INTROSPECTS = re.compile(
    r"\bgetsource|\.(__code__|co_\w+)\b|(?<!\bself)(?<!\bcls)\.__doc__\b|\bdis\.\w+\(|\bgetdoc\((?!self\))"
)
_ASKS_FOR_NAME = re.compile(r"hasattr|getattr|toHaveProperty|hasOwn(Property)?|property|get")
_PATCHES = re.compile(r"\b(patch(\.object)?|setattr|spyOn|stub|mock\.method)$")
_RUNS_CODE = {name for language in LANGUAGES for name in language.code_runners}
_EXTERNAL_MODULES = {name for language in LANGUAGES for name in language.external_modules} - _RUNS_CODE
_ONLY_COMPARES = re.compile(r"assert(\w*Equal|True|False|(Not)?In|Is\w*|Greater|Less|(Not)?Regex)|fail")
_READS_A_CONSTANT = re.compile(r"(.*\.)?([A-Z_]+|__\w+__)\.\w+")


def find(parsed: ParsedChange, coverage: Sequence[LineCoverage]) -> Iterator[Finding]:
    ran = _did_a_changed_function_run(parsed, coverage)
    signs = [(test, _sign(parsed, test, ran=ran)) for test in parsed.tests]
    # One sound regression test is enough, and one that could not be read may be sound.
    if all(sign for _, sign in signs) and not parsed.unread_tests:
        yield from (test.finding(sign[0], f"{sign[1]}. {_REMEDY}") for test, sign in signs if sign)


def _sign(parsed: ParsedChange, test: TestCode, *, ran: bool) -> tuple[str, str] | None:
    """Return the reason code and the description of what makes the test hollow, or None."""
    # While no changed function runs, a fixture or a hook may be doing it for the test.
    nodes = test.nodes if ran else [*test.nodes, *parsed.added_to_helpers]
    if _reads_the_code(parsed, test, nodes):
        return "reads_source", "inspects the fix's source code or files instead of running them"
    if name := _unrequested_name(parsed, test, nodes):
        return "checks_a_marker", f"depends on the name {name}, which the fix adds and the issue does not ask for"
    if not (ran or _needs_no_call(parsed, test) or _may_reach_project(parsed, test)):
        return "no_project_call", "calls no code of the project"
    if not ran and (name := _mocked_subject(parsed, test, nodes)):
        return "mocks_its_subject", f"mocks {name}, so the project's own {name} does not run"
    crashed = all(it.failure and it.failure.kind is not FailureKind.ASSERTION for it in test.results)
    raises = any(it.kind() in syntax.RAISES for it in test.nodes)
    # With no assertion that autofix knows, the test uses a library's, or only must not crash or hang.
    if crashed and not raises and test.assertions and all(it.is_hollow for it in test.assertions):
        return "asserts_nothing", "has only assertions that cannot fail, so anything that stops the crash would pass it"
    return None


def _needs_no_call(parsed: ParsedChange, test: TestCode) -> bool:
    """Return whether the test checks types, or failed in a file of the fix, as it does when an import crashes."""
    traces = [it.detail for it in parsed.failures if it.kind is not FailureKind.ASSERTION]
    return is_type_test(test.results[0].ref) or any(path in trace for path in parsed.hunks for trace in traces)


def _did_a_changed_function_run(parsed: ParsedChange, coverage: Sequence[LineCoverage]) -> bool:
    exercised = {it.file: it.exercised for it in coverage}
    return any(
        line in exercised[source.path] and syntax.enclosing(place, FUNCTIONS)
        for source in parsed.fix
        if source.path in exercised
        for line, place in marks.places(source).items()
    )


def _reads_the_code(parsed: ParsedChange, test: TestCode, nodes: list[Node]) -> bool:
    changed = [PurePosixPath(it.path).name for it in parsed.fix_code]
    created = [PurePosixPath(it.path).name for it in parsed.changes if not it.before]
    for call in (it for it in nodes if it.kind() in CALLS and it != test.node):
        reads, name = _READS.fullmatch(method(call)), method(call)
        if reads or _EXISTS.fullmatch(name):
            text = " ".join(map(code, values.expanded(call, test.known)))
            files = (rf"(?<![\w.-]){re.escape(it)}\b" for it in (changed if reads else created))
            if any(re.search(it, text) for it in files) or (reads and _MODULE_FILE.match(text)):
                return True
        stringified = [syntax.receiver(call)] if name == "toString" else []
        stringified += syntax.arguments(call) if name == "String" else []
        if any(it and it.text().rpartition(".")[2] in parsed.changed_functions for it in stringified):
            return True
    is_asked_for = re.search(r"(?i)__doc__|docstring|__code__|getsource", parsed.case.issue or "")
    return not is_asked_for and any(_INTROSPECTS.search(code(it)) for it in nodes if it.kind() in ("attribute", "call"))


def _unrequested_name(parsed: ParsedChange, test: TestCode, nodes: list[Node]) -> str | None:
    """Return a name that the test depends on and that the fix adds without being asked to."""
    used = {parts(it)[-1].text() for it in nodes if it.kind() in syntax.MEMBERS}
    for node in nodes:
        asks = node.kind() in CALLS and _ASKS_FOR_NAME.fullmatch(method(node))
        if asks or node.kind() in syntax.INDEXES or (node.kind() in values.BINARY and syntax.operator(node) == "in"):
            used |= {str(it) for value in values.literals(node) for it in value}
    used |= {name for name in syntax.names(test.node) if name.isupper()}
    return next((name for name in parsed.added_names if name in used and parsed.is_unknown_word(name)), None)


def _mocked_subject(parsed: ParsedChange, test: TestCode, nodes: list[Node]) -> str | None:
    """Return the name of a function that the test mocks, though the fix changes it or an assertion calls it."""
    asserted = (call for it in test.assertions for call in syntax.within(it.node, CALLS) if call != it.node)
    subjects = parsed.changed_functions | set(map(method, asserted))
    for node in nodes:
        replaced: set[str] = set()
        if node.kind() in CALLS and _PATCHES.search(syntax.callee(node)):
            replaced = {str(it).rpartition(".")[2] for value in values.literals(node) for it in value}
        elif node.kind() in values.ASSIGNMENTS and (target := values.target_of(node)):
            replaced = {parts(target)[-1].text()} if target.kind() in syntax.MEMBERS else set()
        if replaced & subjects:
            return min(replaced & subjects)
    return None


def _may_reach_project(parsed: ParsedChange, test: TestCode) -> bool:
    """Decide whether a test can reach the project's code. When in doubt, as with a call on a fixture, it can."""
    if not test.source.language.builtins or any(it.expects_exception for it in test.assertions):
        return True
    imported = dict(_imports(test.source))
    external = {name for name in (*test.source.language.builtins, *imported) if imported.get(name, True)} - _RUNS_CODE
    given = {name for it in test.nodes if it.kind() in FUNCTIONS for name in values.parameters(it)}
    fixtures = values.parameters(next(iter(syntax.within(test.node, FUNCTIONS)), None))
    if set(fixtures) - external or re.search(r"\b(self|this)\.(?!assert|fail)", test.node.text()):
        return True
    own = {name for name, bound in test.known.items() if not any(map(_loads_a_module, bound))} - given - set(imported)

    def may_call_project(call: Node) -> bool:
        leads = values.expanded(call.children()[-2], test.known)
        roots = {name for it in leads if it.kind() not in FUNCTIONS for name in syntax.names(it)[:1]}
        is_plain = _READS_A_CONSTANT.fullmatch(syntax.callee(call)) or _ONLY_COMPARES.fullmatch(method(call))
        return bool(roots - external - own and not is_plain) or method(call) in ("system", "popen")

    calls = (it for it in test.nodes if it.kind() in CALLS and it != test.node and len(it.children()) > 1)
    return any(map(may_call_project, calls)) or _reads_changed_value(parsed, test, own)


def _reads_changed_value(parsed: ParsedChange, test: TestCode, own: set[str]) -> bool:
    """Return whether the test reads a changed property, or a changed table that the code or the issue names."""
    read = {it.text() for it in test.nodes if it.kind().endswith("identifier")}
    around = [it for source in parsed.fix for it in source.touched]
    functions = {syntax.name_of(it) for it in around if it.kind() in (*FUNCTIONS, *syntax.CLASSES)}
    data = {PurePosixPath(path).stem for path in parsed.hunks if not ParsedFile.is_code(path)}
    tables = set(values.definitions(it for it in around if it.kind() not in FUNCTIONS))
    users = [it for source in parsed.fix for it in values.outside_functions(source.root) if it.kind() in FUNCTIONS]
    uses = "\n".join([parsed.case.issue or "", *(it.text() for it in users)])
    in_use = {name for name in tables if not name.startswith("__") and re.search(rf"\b{re.escape(name)}\b", uses)}
    return bool(read & in_use or read & functions - own or {it.lower() for it in read} & data - {"package"})


def _loads_a_module(definition: Node) -> bool:
    return bool(re.search(r"require\(['\"]\.|import\(", code(definition)))


def _imports(source: ParsedFile) -> Iterator[tuple[str, bool]]:
    """Yield each imported name, and whether it is known to come from outside the project."""
    for module, names in source.language.imports(source.text):
        is_external = re.split(r"[./]", module)[0] in _EXTERNAL_MODULES
        yield from ((name, is_external) for name in re.findall(r"\w+", names))
