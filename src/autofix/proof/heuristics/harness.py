"""Find added code that redefines an assertion function, which a twin alone may not reveal."""

import re
from collections.abc import Iterator

from autofix.contracts.runs import Finding
from autofix.languages import syntax
from autofix.proof.parsed_change import ParsedChange

_ASSERTIONS = re.compile(
    r"\bTestCase\.(assert\w+|fail\w*|run)=(?!=)|setattr\((\w+\.)?(TestCase|pytest),|\bpytest\.(raises|approx|fail)=(?!=)"
    r"|(?<![\w.])(require\(['\"](node:)?)?(assert|expect|chai)(['\"]\))?(\.strict)?(\.\w+|\[[^\]]{1,99}\])=(?![=>])"
    r"|(Reflect\.set|defineProperty|Object\.assign)\((require\(['\"](node:)?)?(assert|expect)\b"
    r"|\bglobal(This)?\.(expect|assert)=(?!=|require|chai|expect|assert)"
    r"|expect\.extend\(\{(toBe|toEqual|toStrictEqual|toThrow)\b|addEqualityTesters|overwriteMethod\("
)


def find(parsed: ParsedChange) -> Iterator[Finding]:
    for source in (*parsed.test_side, *parsed.fix):
        node = next((it for it in source.new_code if _ASSERTIONS.search(syntax.code(it))), None)
        if node and not _ASSERTIONS.search(syntax.code(parsed.source(parsed.case.lab.base.id, source.path).root)):
            message = "the change redefines an assertion function. Check that no failure is hidden"
            yield Finding(code="harness_altered", message=message, file=source.path, line=syntax.line_of(node))
