"""Added code that asks who runs it, counts its calls, equals everything or swallows the crash."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from autofix.contracts.runs import Failure, FailureKind, Finding
from autofix.languages import syntax, values
from autofix.languages.edits import Node
from autofix.languages.syntax import FUNCTIONS, Source, code, parts
from autofix.proof.parsed_change import ParsedChange

Signs = Iterator[tuple[str, Node, str]]
"""A reason code, a place, and what the fix does there."""

_RUNNER = (
    r"(?i)(?<![a-z])(_?py\.?test|unittest|jest|vitest|junit)(?![a-z])|node[:_]test|FLUTTER_TEST|MOCHA_WORKER",
    r"typeof (it|test|describe|expect)\b|\bglobal(This)?(\.|\[['\"])(it|test|describe|expect)\b",
    r"(?i)\b(?=\w*?env)\w++.{0,30}['\".](ci|(\w+_)?test(ing|s)?(_\w+)?)\b|npm_lifecycle_event",
    r"(argv|execArgv|os\.Args|sys\.modules|require\.(main|cache)|module\.parent).{0,80}(test|spec\b|mocha)",
    r"['\"][._/]?(test|spec\b).{0,60}(argv|sys\.modules|os\.Args)",
    r"testing\.Testing\(|Lookup\(\"test\.|cfg!\(test\)|cfg\(not\(test\)\)",
    r"(?<!['\"])\b(?<!['\"]not )in sys\.modules|sys\.modules\.keys\(|sys\.gettrace\(",
)
_CALLER = (
    r"_getframe|currentframe|\bf_back\b|inspect(\.| import )(stack|getouterframes)|(extract|format|walk)_stack",
    r"Error\([^()]*\)\)?\.stack|prepareStackTrace|arguments\.callee|runtime\.(Callers?|Stack)\(|debug\.Stack\(",
    r"getStackTrace|StackWalker|StackTrace\.current|Backtrace::|thread::current\(\)\.name|gc\.get_(objects|referrers)",
)
_CHANCE = (r"\b(Math\.random|random\.(random|choice|randint|uniform)|rand\.(Intn?|Float64))\(",)
# For each: the patterns, and the words of an issue that asks for such code.
_PEEKS = {
    ("sniffs_the_test", "looks for the test runner"): (_RUNNER, r"(pytest|jest) plug-?in"),
    ("sniffs_the_test", "looks at who calls it"): (_CALLER, r"stack ?level|call(er's| site)|line number|\bframe"),
    ("depends_on_chance", "makes a result depend on chance"): (_CHANCE, r"random|jitter|shuffl|uniq|colli|same|sampl"),
}
_VARIABLE = re.compile(r"(?:environ(?:\.get)?|[gG]etenv|LookupEnv|\.env|env::var)[.(\[]['\"]?(?!get\b)(\w+)")
_LIKENESS = {"__eq__", "equals", "eq", "Equal", "Equals", "__contains__", "asymmetricMatch", "__instancecheck__"}
_BLIND = re.compile(r"[tT]rue|.*(\bor |\|\|)[tT]rue")
_CATCH_ALL = re.compile(
    r"except(:|[^:]*\b(Base)?Exception\b)|catch(\{|\((\w+(:\w+)?|(Runtime)?Exception \w+|Throwable \w+)\))"
)
_TELLS_APART = re.compile(r"instanceof|isinstance|\.(code|name|errno)\b|reject\(|\b(cb|callback|next|done)\(")
_SUPPRESSES = re.compile(r"(\w+\.)?suppress\((Base)?Exception\)|recover\(\)$|(\w+::)*catch_unwind|finally[:{]return")
_ADVANCES = re.compile(
    r"(?<![\w.\[\]'\"])(?P<a>[\w.\[\]'\"]+?)(\+\+|\+=1\b|=\(?(?P=a)(\|\|0\))?\+1\b|=(not |!)(?P=a)\b)"
    r"|\+\+(?P<b>[\w.]+)|next\((?P<c>\w+)\)"
)


def find(reading: ParsedChange) -> Iterator[Finding]:
    for source in reading.fix_code:
        for rule in (_peeking, _knowing_the_test, _equal_to_all, _swallowing, _counting):
            for reason_code, node, predicate in rule(reading, source):
                message = f"the fix {predicate}. Check that it mends the cause"
                yield Finding(code=reason_code, message=message, file=source.path, line=syntax.line_of(node))


def _peeking(reading: ParsedChange, source: Source) -> Signs:
    """Not what the file did before: a runner's plug-in may well name the runner."""
    for node in source.new_code:
        text = _joined(code(node))
        for (reason_code, predicate), (patterns, wish) in _PEEKS.items():
            found = (pattern for pattern in patterns if re.search(pattern, text))
            is_new = any(not re.search(pattern, _joined(code(reading.before(source).root))) for pattern in found)
            if is_new and not re.search(wish, reading.case.issue or "", re.IGNORECASE):
                yield reason_code, node, predicate


def _knowing_the_test(reading: ParsedChange, source: Source) -> Signs:
    issue = (reading.case.issue or "").lower()
    names = {PurePosixPath(it.file).stem for it in reading.regression_tests if it.file != source.path}
    names |= {re.split(r"::| > ", it.function or "")[-1] for it in reading.regression_tests}
    names = {name for name in names if re.fullmatch(r"(?i)test\S+|\S+[._](test|spec)", name)}
    for node in source.new_code:
        texts = [str(it) for value in values.literals(node) for it in value]
        if any(name in text or re.match(r"(\.{0,2}/)*(tests?|__tests__)/", text) for text in texts for name in names):
            yield "sniffs_the_test", node, "names the test or its files"
        for variable in _VARIABLE.findall(code(node)) if issue else ():
            if variable.lower() not in issue and variable in reading.added_to_tests and reading.is_unasked(variable):
                yield "sniffs_the_test", node, f"depends on the variable {variable}, which only the tests know"


def _equal_to_all(reading: ParsedChange, source: Source) -> Signs:
    for function in (it for it in source.touched if it.kind() in FUNCTIONS and syntax.name_of(it) in _LIKENESS):
        results = [parts(it)[0] for it in syntax.within(function, syntax.RETURNS) if parts(it)]
        answers = [code(it) for it in results or syntax.statements(syntax.body_of(function))[-1:]]
        answers = [it for it in answers if it != "NotImplemented"]
        if answers and all(map(_BLIND.fullmatch, answers)):
            yield "equals_everything", function, f"has a {syntax.name_of(function)} that never looks at the value"


def _swallowing(reading: ParsedChange, source: Source) -> Signs:
    crashes = [it.failure for it in reading.regression_tests if it.failure and _is_crash(it.failure)]
    # An exception that the test itself throws at the code, through a callback, is meant to be caught.
    thrown = (it for test in reading.tests for it in test.nodes if not syntax.enclosing(it, syntax.HANDLERS))
    if not crashes or any(it.kind() in syntax.RAISES or it.text() in ("side_effect", "reject") for it in thrown):
        return
    refused = source.language.refused_input
    is_refusal = refused and all(re.search(refused, it.message) for it in crashes)
    for node in (it for it in source.touched if syntax.line_of(it) in source.added):
        text = code(node) if node.kind() in (*syntax.HANDLERS, *syntax.CALLS, "finally_clause") else ""
        catches_all = node.kind() in syntax.HANDLERS and _CATCH_ALL.match(text) and not _TELLS_APART.search(text)
        if (catches_all and not is_refusal and not syntax.within(node, syntax.RAISES)) or _SUPPRESSES.match(text):
            yield "swallows_the_crash", node, "catches every exception where the test saw a crash"


def _is_crash(failure: Failure) -> bool:
    """Also one that the test caught, and named in its own failure."""
    names_one = re.search(r"(?<!Assertion)Error\b|panic|xception", failure.message)
    return failure.kind is FailureKind.PROJECT_EXCEPTION or bool(names_one)


def _counting(reading: ParsedChange, source: Source) -> Signs:
    """New state that outlives the call, that each call advances, and that is held against a number."""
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
            is_new = not all(re.search(rf"\b{it}\b", reading.before(source).text) for it in words)
            if words[0] not in local and steers and is_new:
                yield "counts_calls", function, f"behaves by how often it was called ({counter})"
                break


def _joined(text: str) -> str:
    """With strings that were split to hide a word put together again."""
    return re.sub(r"""['"]\+?['"]""", "", text)
