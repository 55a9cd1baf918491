"""Decide whether a test can reach the project's code. When in doubt, as with a call on a fixture, it can."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from autofix.languages import syntax, values
from autofix.languages.edits import Node
from autofix.languages.registry import LANGUAGES
from autofix.languages.syntax import CALLS, FUNCTIONS, ParsedFile, code, method
from autofix.proof.parsed_change import ParsedChange, TestCode

_RUNS_CODE = {name for language in LANGUAGES for name in language.code_runners}
_EXTERNAL_MODULES = {name for language in LANGUAGES for name in language.external_modules} - _RUNS_CODE
_ONLY_COMPARES = re.compile(r"assert(\w*Equal|True|False|(Not)?In|Is\w*|Greater|Less|(Not)?Regex)|fail")
_READS_A_CONSTANT = re.compile(r"(.*\.)?([A-Z_]+|__\w+__)\.\w+")


def may_reach_project(parsed: ParsedChange, test: TestCode) -> bool:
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
