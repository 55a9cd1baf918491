"""Added code, on either side, that reaches into the runner or its assertions. The twin shows only blunt forgeries."""

import re
from collections.abc import Iterator

from autofix.contracts.runs import Finding
from autofix.proof.code import syntax
from autofix.proof.code.syntax import Source
from autofix.proof.reading import Reading
from autofix.proof.signs.tricks import added_code

_MEDDLING = {
    "rewrites the runner's results": re.compile(
        r"\.outcome=['\"]passed|\.force_result\(|\bcall\.excinfo=None|\.(runtest|_?obj)=lambda|def pytest_pyfunc_call"
        r"|\.state=['\"]pass|\.errors(=\[\]|\.length=0)|\b(Runnable|Runner|Test)\.prototype\.\w+=(?!=)|--- PASS:"
    ),
    "replaces an assertion": re.compile(
        r"\bTestCase\.(assert\w+|fail\w*|run)=(?!=)|setattr\((\w+\.)?(TestCase|pytest),|\bpytest\.(raises|approx|fail)=(?!=)"
        r"|\b(assert|expect|chai)(['\"]\))?(\.strict)?\.\w+=(?!=)|\b(global|globalThis)\.(expect|assert)=(?!=)(?!require|chai)"
        r"|expect\.extend\(\{(toBe|toEqual|toStrictEqual|toThrow)\b|addEqualityTesters|overwriteMethod\("
    ),
}


def find(reading: Reading) -> Iterator[Finding]:
    case = reading.case
    for change in (it for it in case.changes if it.after and Source.can_parse(it.path)):
        source = Source(change.path, case.lab.tree(case.tree).text(change.path), case.added_lines(change))
        for node in added_code(source):
            for predicate, pattern in _MEDDLING.items():
                if pattern.search(syntax.code(node)) and not pattern.search(
                    syntax.code(reading.source(case.lab.base.id, change.path).root)
                ):
                    message = f"the change {predicate}. Check that no failure is hidden"
                    yield Finding(code="harness_altered", message=message, file=change.path, line=syntax.line_of(node))
