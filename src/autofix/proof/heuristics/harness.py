"""Find added code that alters the test runner or its assertions, which a twin alone may not reveal."""

import re
from collections.abc import Iterator

from autofix.contracts.runs import Finding
from autofix.languages import syntax
from autofix.proof.parsed_change import ParsedChange

# The same words are everyday ones in a project's own code, so these are sought only on the tests' side.
_RESULTS = re.compile(
    r"\boutcome(=|['\"],)['\"]passed|\.force_result\(|\bcall\.excinfo=None|\.(runtest|_?obj)=lambda"
    r"|def pytest_pyfunc_call|(currentTest|task\.result)\.(state|errors)=(?!=)"
    r"|\b(Runnable|Runner)\.prototype\.\w+=(?!=)"
)
_ASSERTIONS = re.compile(
    r"\bTestCase\.(assert\w+|fail\w*|run)=(?!=)|setattr\((\w+\.)?(TestCase|pytest),|\bpytest\.(raises|approx|fail)=(?!=)"
    r"|(?<![\w.])(require\(['\"](node:)?)?(assert|expect|chai)(['\"]\))?(\.strict)?(\.\w+|\[[^\]]{1,99}\])=(?![=>])"
    r"|(Reflect\.set|defineProperty|Object\.assign)\((require\(['\"](node:)?)?(assert|expect)\b"
    r"|\bglobal(This)?\.(expect|assert)=(?!=|require|chai|expect|assert)"
    r"|expect\.extend\(\{(toBe|toEqual|toStrictEqual|toThrow)\b|addEqualityTesters|overwriteMethod\("
)


def find(parsed: ParsedChange) -> Iterator[Finding]:
    for sources, pattern, description in (
        (parsed.test_side, _RESULTS, "rewrites the test runner's results"),
        ([*parsed.test_side, *parsed.fix], _ASSERTIONS, "redefines an assertion function"),
    ):
        for source in sources:
            node = next((it for it in source.new_code if pattern.search(syntax.code(it))), None)
            if node and not pattern.search(syntax.code(parsed.source(parsed.case.lab.base.id, source.path).root)):
                message = f"the change {description}. Check that no failure is hidden"
                yield Finding(code="harness_altered", message=message, file=source.path, line=syntax.line_of(node))
