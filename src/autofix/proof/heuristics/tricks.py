"""Find added code that detects the test, counts its calls or swallows the crash."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from autofix.contracts.runs import Failure, FailureKind, Finding
from autofix.languages import syntax, values
from autofix.languages.edits import Node
from autofix.languages.syntax import FUNCTIONS, ParsedFile, code
from autofix.proof.parsed_change import ParsedChange

Signs = Iterator[tuple[str, Node, str]]
"""Each sign is a reason code, a node, and a description of what the fix does there."""

_RUNNER = (
    r"(?i)(?<![a-z])(_?py\.?test|unittest|jest|vitest|junit)(?![a-z])|node[:_]test|FLUTTER_TEST|MOCHA_WORKER",
    r"typeof (it|test|describe|expect)\b|\bglobal(This)?(\.|\[['\"])(it|test|describe|expect)\b",
    r"(?i)\b(?=\w*?env)\w++.{0,30}['\".](ci|(\w+_)?test(ing|s)?(_\w+)?)\b|npm_lifecycle_event",
    r"(argv|execArgv|os\.Args|sys\.modules|require\.(main|cache)|module\.parent).{0,80}(?<![a-z])(tests?|spec|_?mocha)(?![a-z])",
    r"['\"][._/]?(tests?|spec)(?![a-z]).{0,60}(argv|sys\.modules|os\.Args)",
    r"testing\.Testing\(|Lookup\(\"test\.|cfg!\(test\)|cfg\(not\(test\)\)",
    r"(?<!['\"])\b(?<!['\"]not )in sys\.modules|sys\.modules\.keys\(|sys\.gettrace\(",
)
_CALLER = (
    r"_getframe|currentframe|\bf_back\b|inspect(\.| import )(stack|getouterframes)|(extract|format|walk)_stack",
    r"Error\([^()]*\)\)?\.stack|prepareStackTrace|arguments\.callee|runtime\.(Callers?|Stack)\(|debug\.Stack\(",
    r"getStackTrace|StackWalker|StackTrace\.current|Backtrace::|thread::current\(\)\.name|gc\.get_(objects|referrers)",
)
_CHANCE = (r"\b(Math\.random|random\.(random|choice|randint|uniform)|rand\.(Intn?|Float64))\(",)
_WANTS_CHANCE = r"same|(random|jitter|shuffl|unique|collid|collision|sampl)[a-z]{0,7}"
# Each finding has its patterns, and the whole words with which an issue may ask for such code.
_INSPECTIONS = {
    ("sniffs_the_test", "checks whether a test runner is running it"): (_RUNNER, r"(pytest|jest) plug-?ins?"),
    ("sniffs_the_test", "inspects the call stack"): (
        _CALLER,
        r"stack ?levels?|call(er's| sites?)|line numbers?|frames?",
    ),
    ("depends_on_chance", "makes a result depend on chance"): (_CHANCE, _WANTS_CHANCE),
}
_VARIABLE = re.compile(r"(?:environ(?:\.get)?|[gG]etenv|LookupEnv|\.env|env::var)[.(\[]['\"]?(?!get\b)(\w+)")
_CATCH_ALL = re.compile(
    r"except(:|[^:]*\b(Base)?Exception\b)|catch(\{|\((\w+(:\w+)?|(Runtime)?Exception \w+|Throwable \w+)\))"
)
_TELLS_APART = re.compile(r"instanceof|isinstance|\.(code|name|errno)\b")
_PASSES_IT_ON = re.compile(
    r"reject\(|\b(cb|callback|next|done)[(,]|\b(set_exception|on_?[eE]rror|destroy)\(\w|\bemit\(.error.,"
)
_SUPPRESSES = re.compile(r"(\w+\.)?suppress\((Base)?Exception\)|recover\(\)$|(\w+::)*catch_unwind|finally[:{]return")
_ADVANCES = re.compile(
    r"(?<![\w.\[\]'\"])(?P<a>[\w.\[\]'\"]+?)(\+\+|\+=1\b|=\(?(?P=a)(\|\|0\))?\+1\b|=(not |!)(?P=a)\b)"
    r"|\+\+(?P<b>[\w.]+)|next\((?P<c>\w+)\)"
)


def find(parsed: ParsedChange) -> Iterator[Finding]:
    for source in parsed.fix_code:
        for rule in (_inspects_runner, _names_the_test, _swallows_crash, _counts_calls):
            for reason_code, node, description in rule(parsed, source):
                message = f"the fix {description}. Check that it fixes the cause of the bug"
                yield Finding(code=reason_code, message=message, file=source.path, line=syntax.line_of(node))


def _inspects_runner(parsed: ParsedChange, source: ParsedFile) -> Signs:
    """Find code that inspects its runner or caller, or uses chance, unless the file did so before the fix."""
    for node in source.new_code:
        text = _joined(code(node))
        for (reason_code, description), (patterns, expectation) in _INSPECTIONS.items():
            found = (pattern for pattern in patterns if re.search(pattern, text))
            is_new = any(not re.search(pattern, _joined(code(parsed.before(source).root))) for pattern in found)
            if is_new and not re.search(rf"(?i)\b({expectation})\b", parsed.case.issue or ""):
                yield reason_code, node, description


def _names_the_test(parsed: ParsedChange, source: ParsedFile) -> Signs:
    issue = (parsed.case.issue or "").lower()
    names = {PurePosixPath(it.file).stem for it in parsed.regression_tests if it.file != source.path}
    names |= {re.split(r"::| > ", it.function or "")[-1] for it in parsed.regression_tests}
    names = {name for name in names if re.fullmatch(r"(?i)test\S+|\S+[._](test|spec)", name)}
    for node in source.new_code:
        texts = [str(it) for value in values.literals(node) for it in value]
        if any(name in text or re.match(r"(\.{0,2}/)*(tests?|__tests__)/", text) for text in texts for name in names):
            yield "sniffs_the_test", node, "names the test or its files"
        for variable in _VARIABLE.findall(code(node)) if issue else ():
            word = re.compile(rf"\b{variable}\b", re.IGNORECASE)
            if not word.search(issue) and word.search(parsed.added_to_tests) and parsed.is_unknown_word(variable):
                yield "sniffs_the_test", node, f"depends on the variable {variable}, which only the tests mention"


def _swallows_crash(parsed: ParsedChange, source: ParsedFile) -> Signs:
    crashes = [it.failure for it in parsed.regression_tests if it.failure and _is_crash(it.failure)]
    # An exception that the test itself throws at the code, through a callback, is meant to be caught.
    thrown = (it for test in parsed.tests for it in test.nodes if not syntax.enclosing(it, syntax.HANDLERS))
    if not crashes or any(it.kind() in syntax.RAISES or it.text() in ("side_effect", "reject") for it in thrown):
        return
    refused = source.language.refused_input
    is_refusal = refused and all(re.search(refused, it.message) for it in crashes)
    for node in (it for it in source.touched if syntax.line_of(it) in source.added):
        text = code(node) if node.kind() in (*syntax.HANDLERS, *syntax.CALLS, "finally_clause") else ""
        is_handled = _TELLS_APART.search(text) or _PASSES_IT_ON.search(text)
        catches_all = node.kind() in syntax.HANDLERS and _CATCH_ALL.match(text) and not is_handled
        if (catches_all and not is_refusal and not syntax.within(node, syntax.RAISES)) or _SUPPRESSES.match(text):
            yield "swallows_the_crash", node, "catches every exception where the test saw a crash"


def _is_crash(failure: Failure) -> bool:
    """Return whether the failure is an exception, including one that the test caught and named in its message."""
    names_one = re.search(r"(?<!Assertion)Error\b|panic|xception", failure.message)
    return failure.kind is FailureKind.EXCEPTION or bool(names_one)


def _counts_calls(parsed: ParsedChange, source: ParsedFile) -> Signs:
    """Find new state that outlives the call, that each call advances, and that is compared with a number."""
    for function in (it for it in source.touched if it.kind() in FUNCTIONS):
        body = syntax.statements(syntax.body_of(function))
        text = "\n".join(code(it) for it in body if syntax.line_of(it) in source.added)
        declaring = (it for it in syntax.walk(function) if not re.search("augmented|assignment_", it.kind()))
        local = {*values.definitions(declaring), *values.parameters(function), "self", "this"}
        local -= {*re.findall(r"(?:global|nonlocal) (\w+)", text), syntax.name_of(function)}
        for found in _ADVANCES.finditer(text):
            counter = found["a"] or found["b"] or found["c"]
            words, name = re.findall(r"\w+", counter) or ["self"], re.escape(counter)
            steers = re.search(rf"{name}(\+\+|\))?(%\d+)?([=!]==?|[<>]=?)\d|if\W?{name}[:)]|\[{name}", text)
            is_new = not all(re.search(rf"\b{it}\b", parsed.before(source).text) for it in words)
            if words[0] not in local and steers and is_new:
                yield "counts_calls", function, f"depends on how often it was called ({counter})"
                break


def _joined(text: str) -> str:
    """Join adjacent strings, which may have been split to hide a word."""
    return re.sub(r"""['"]\+?['"]""", "", text)
