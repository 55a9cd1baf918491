"""A regression test that makes the issue's own call and expects something else than the issue does."""

import re
from collections.abc import Iterator

from autofix.contracts.runs import Finding
from autofix.languages import syntax, values
from autofix.languages.edits import Node
from autofix.languages.syntax import CALLS
from autofix.languages.values import Value, shown
from autofix.proof.parsed_change import ParsedChange, TestCode

_WISH = re.compile(
    r"(?is)\b(?:should|expect(?:ed|s)?|must|ought to|want(?:ed)?|instead of|rather than|supposed to)\b(?!\s+n[oe]|n't)"
    r"(.+?)(?=\b(?:actual(?:ly)?|got|but|instead|currently|not|because|since|like|as)\b|[.;](?:\s|$)|\n\s*\n|$)"
)
_QUOTED = re.compile(r"`[^`]+`|\"[^\"]*\"|(?<!\w)'[^']*'")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?!\w)")
_WORDS = {True: r"\btrue\b", False: r"\bfalse\b", None: r"\b(none|null|nil|undefined)\b"}


def find(reading: ParsedChange) -> Iterator[Finding]:
    issue = reading.case.issue or ""
    for test in reading.tests if issue else ():
        for node, call, expected in _claims(test):
            for wish in _wishes_about(call, issue)[:1]:
                if _contradicts(expected, wish, re.sub(_loosely(call), "", issue)):
                    stated = " ".join(wish.split())[:100]
                    claim = f"the test expects {shown(expected) or 'nothing'} of {call}"
                    message = f'{claim}, and the issue says "{stated}". Check which is right'
                    yield Finding(
                        code="contradicts_issue", message=message, file=test.source.path, line=syntax.line_of(node)
                    )


def _claims(test: TestCode) -> Iterator[tuple[Node, str, Value]]:
    """Each call on literals whose result is held equal to a literal."""
    for assertion in test.assertions:
        if assertion.sides and assertion.node in test.nodes:
            actual, expected = (values.resolved(it, test.known) for it in assertion.sides)
            if actual.kind() in CALLS and (value := values.literal(expected)) is not None:
                given = [values.resolved(it, test.known) for it in syntax.arguments(actual)]
                if given:
                    yield assertion.node, f"{syntax.method(actual)}({', '.join(it.text() for it in given)})", value


def _wishes_about(call: str, issue: str) -> list[str]:
    """What the issue asks for between this call and the next one of the same function."""
    name = re.escape(call.partition("(")[0])
    spans = [it.span() for it in re.finditer(_loosely(call), issue)]
    found = []
    for _, end in spans:
        rest = re.split(rf"\b{name}\((?!\))", issue[end:])[0]
        found += [wish for wish in _WISH.findall(rest) if wish.strip(" :`\n")][:1]
    return found


def _loosely(call: str) -> str:
    """A pattern for the call with any quotes, and any spacing outside them."""
    pieces = re.findall(r"\"[^\"]*\"|'[^']*'|\S", call)
    return r"\s*".join(f"['\"]{re.escape(it[1:-1])}['\"]" if len(it) > 1 else re.escape(it) for it in pieces)


def _contradicts(expected: Value, wish: str, elsewhere: str) -> bool:
    """Only a wish that spells out a value can be contradicted. `elsewhere` is the issue without the call."""
    if re.match(r"(?i)\W*(to |it to )?(raise|throw|an? \w+(Error|Exception)\b)", wish):
        return True
    numbers = [float(it) for it in _NUMBER.findall(wish)]
    words = [word for word, pattern in _WORDS.items() if re.search(pattern, wish, re.IGNORECASE)]
    match expected:
        case [str(text)]:
            spellings = map(re.escape, (text, repr(text)[1:-1], text.replace('"', '\\"')))
            is_stated = any(re.search(rf"(?<![\w-]){it}(?![\w-])", elsewhere) for it in spellings)
            return not is_stated and bool(words or _QUOTED.search(wish))
        case [float(number)]:
            is_sum = re.search(r"\d\s*[*/+%]|\d,\d{3}", wish)
            return bool(numbers or words) and number not in numbers and not is_sum
        case [word]:
            return bool(words or (numbers and word is None)) and word not in words
    is_list = bool(numbers and re.search(r"[\[(]", wish)) and all(isinstance(it, float) for it in expected)
    return is_list and bool(expected) and numbers[: len(expected)] != list(expected)
