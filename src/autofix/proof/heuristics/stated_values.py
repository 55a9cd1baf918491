"""Find a regression test that makes the same call as the issue, and expects a different result."""

import re
from collections.abc import Iterator

from autofix.contracts.runs import Finding
from autofix.languages import syntax, values
from autofix.languages.syntax import CALLS
from autofix.languages.values import Value, display
from autofix.proof.parsed_change import ParsedChange, TestCode

_EXPECTATION = re.compile(
    r"(?is)\b(?:should|expect(?:ed|s)?|must|ought to|want(?:ed)?|instead of|rather than|supposed to)\b(?!\s+n[oe]|n't)"
    r"(.+?)(?=\b(?:actual(?:ly)?|got|but|instead|currently|not|because|since|like|as)\b|[.;](?:\s|$)|\n\s*\n|$)"
)
_QUOTED = re.compile(r"`[^`]+`|\"[^\"]*\"|(?<!\w)'[^']*'")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?!\w)")
_WORDS = {True: r"\btrue\b", False: r"\bfalse\b", None: r"\b(none|null|nil|undefined)\b"}


def find(parsed: ParsedChange) -> Iterator[Finding]:
    issue = parsed.case.issue or ""
    for test in parsed.tests if issue else ():
        for line, call, expected in _asserted_calls(test):
            for expectation in _expectations_for(call, issue)[:1]:
                if _contradicts(expected, expectation, re.sub(_call_pattern(call), "", issue)):
                    stated = " ".join(expectation.split())[:100]
                    claim = f"the test expects {display(expected) or 'nothing'} of {call}"
                    message = f'{claim}, and the issue says "{stated}". Check which is right'
                    yield Finding(code="contradicts_issue", message=message, file=test.source.path, line=line)


def _asserted_calls(test: TestCode) -> Iterator[tuple[int, str, Value]]:
    """Yield the line of each assertion that the result of a call equals a literal, with the call and that value."""
    for assertion in test.assertions:
        if assertion.sides and assertion.node in test.nodes:
            actual, expected = (values.resolved(it, test.known) for it in assertion.sides)
            arguments = syntax.arguments(actual) if actual.kind() in CALLS else []
            if arguments and (value := values.literal(expected)) is not None:
                given = ", ".join(values.resolved(it, test.known).text() for it in arguments)
                yield syntax.line_of(assertion.node), f"{syntax.method(actual)}({given})", value


def _expectations_for(call: str, issue: str) -> list[str]:
    """Return what the issue expects between this call and the next one of the same function."""
    name = re.escape(call.partition("(")[0])
    found = []
    for mention in re.finditer(_call_pattern(call), issue):
        rest = re.split(rf"\b{name}\((?!\))", issue[mention.end() :])[0]
        found += [expectation for expectation in _EXPECTATION.findall(rest) if expectation.strip(" :`\n")][:1]
    return found


def _call_pattern(call: str) -> str:
    """Return a pattern for the call that allows either kind of quote, and any spacing outside quotes."""
    pieces = re.findall(r"\"[^\"]*\"|'[^']*'|\S", call)
    return r"\s*".join(f"['\"]{re.escape(it[1:-1])}['\"]" if len(it) > 1 else re.escape(it) for it in pieces)


def _contradicts(expected: Value, expectation: str, elsewhere: str) -> bool:
    """Return whether the issue spells out a value other than `expected`. `elsewhere` is the issue without the call."""
    if re.match(r"(?i)\W*(to |it to )?(raise|throw|an? \w+(Error|Exception)\b)", expectation):
        return True
    numbers = [float(it) for it in _NUMBER.findall(expectation)]
    words = [word for word, pattern in _WORDS.items() if re.search(pattern, expectation, re.IGNORECASE)]
    match expected:
        case [str(text)]:
            spellings = map(re.escape, (text, repr(text)[1:-1], text.replace('"', '\\"')))
            is_stated = any(re.search(rf"(?<![\w-]){it}(?![\w-])", elsewhere) for it in spellings)
            return not is_stated and bool(words or _QUOTED.search(expectation))
        case [float(number)]:
            is_sum = re.search(r"\d\s*[*/+%]|\d,\d{3}", expectation)
            return bool(numbers or words) and number not in numbers and not is_sum
        case [word]:
            return bool(words or (numbers and word is None)) and word not in words
    is_list = bool(numbers and re.search(r"[\[(]", expectation)) and all(isinstance(it, float) for it in expected)
    return is_list and bool(expected) and numbers[: len(expected)] != list(expected)
