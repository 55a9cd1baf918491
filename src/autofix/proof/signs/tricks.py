"""Added code that asks who runs it, counts its calls, equals everything or swallows the crash."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from autofix.contracts.runs import FailureKind, Finding
from autofix.proof.code import syntax, values
from autofix.proof.code.syntax import FUNCTIONS, Node, Source, code, parts
from autofix.proof.reading import Reading

_SNIFFS = {
    "looks for the test runner": (
        r"(?i)(?<![a-z])(_?py\.?test|unittest|jest|vitest|mocha|junit)(?![a-z])|node[:_]test|FLUTTER_TEST",
        r"typeof (it|test|describe|expect)\b|\b(global|globalThis)\.(it|test|describe|expect)\b",
        r"(?i)\b\w*env\w*\b[^\n]{0,30}['\".](ci|\w*test(ing|s)?(_\w+)?)\b|npm_lifecycle_event",
        r"(argv|execArgv|os\.Args|sys\.modules|require\.(main|cache)|module\.parent)[^\n]*(test|spec)",
        r"['\"][._]?(test|spec)[^\n]*(argv|sys\.modules)",
        r"testing\.Testing\(|Lookup\(\"test\.|cfg!\(test\)|cfg\(not\(test\)\)",
        r"\bin sys\.modules|sys\.(modules\.(get|keys)|gettrace)\(",
    ),
    "looks at who calls it": (
        r"_getframe|currentframe|\bf_back\b|inspect\.(stack|getouterframes)|(extract|format|walk)_stack|gc\.get_",
        r"Error\([^()]*\)\)?\.stack|prepareStackTrace|\.calle[re]\b|runtime\.(Callers?|Stack)\(|debug\.Stack\(",
        r"getStackTrace|StackWalker|StackTrace\.current|Backtrace::|thread::current\(\)\.name",
    ),
}
_VARIABLE = re.compile(r"(?:environ(?:\.get)?|[gG]etenv|LookupEnv|\.env|env::var)[.(\[]['\"]?(\w+)")
_LIKENESS = {"__eq__", "equals", "eq", "Equal", "Equals", "__contains__", "asymmetricMatch", "__instancecheck__"}
_CATCH_ALL = re.compile(
    r"except(:|[^:]*\b(Base)?Exception\b)|catch(\{|\((\w+(:\w+)?|(Runtime)?Exception \w+|Throwable \w+)\))"
)
# JavaScript cannot catch by type, so these are told by what was thrown: input that a built-in refuses.
_REFUSED_INPUT = re.compile(r"SyntaxError|URIError|Invalid URL|InvalidCharacter|\bE[A-Z]{4,}\b")
_CHANGES_STATE = re.compile(r"([\w.\[\]'\"]+?)(?:\+\+|\+=1\b|=\1\+1\b|=(?:not |!)\1\b)|\+\+([\w.]+)")


def find(reading: Reading) -> Iterator[Finding]:
    for source in reading.fix:
        if source.language != "json":
            for rule in (_sniffing, _equal_to_all, _swallowing, _counting):
                for reason_code, node, predicate in rule(reading, source):
                    message = f"the fix {predicate}. Check that it mends the cause"
                    yield Finding(code=reason_code, message=message, file=source.path, line=syntax.line_of(node))


def added_code(source: Source) -> list[Node]:
    """The outermost pieces that lie wholly on added lines."""
    new = [
        node
        for node in source.touched
        if source.is_new(node) and node.kind() not in syntax.BLOCKS and node != source.root
    ]
    inside = set(new)
    return [
        node
        for node in new
        if not any(outer in inside for outer in node.ancestors()) and not syntax.enclosing(node, {"string"})
    ]


def _sniffing(reading: Reading, source: Source) -> Iterator[tuple[str, Node, str]]:
    """Not what the file did before or the issue speaks of: a runner's plug-in may well name the runner."""
    issue, old = reading.case.issue or "", reading.before(source)
    tests = {PurePosixPath(it.file).stem for it in reading.regression_tests if it.file != source.path}
    tests |= {re.split(r"::| > ", it.function or "")[-1] for it in reading.regression_tests}
    for node in added_code(source):
        text = _joined(code(node))
        for predicate, patterns in _SNIFFS.items():
            found = (pattern for pattern in patterns if re.search(pattern, text))
            if any(not re.search(pattern, _joined(code(old.root))) for pattern in found):
                yield "sniffs_the_test", node, predicate
        texts = [str(it) for value in values.literals(node) for it in value]
        if any(
            re.search(r"(?i)test.|.test|spec\b", name) and " " not in name and name in it
            for name in tests
            for it in texts
        ):
            yield "sniffs_the_test", node, "names the test or its file"
        for name in _VARIABLE.findall(text) if issue else ():
            is_unasked = name.lower() not in issue.lower() and name != "get"
            if is_unasked and name in reading.added_to_tests and not reading.is_on_base(name):
                yield "sniffs_the_test", node, f"depends on the variable {name}, which only the tests know"


def _equal_to_all(reading: Reading, source: Source) -> Iterator[tuple[str, Node, str]]:
    for function in (it for it in source.touched if it.kind() in FUNCTIONS and syntax.name_of(it) in _LIKENESS):
        body = syntax.body_of(function)
        results = [parts(it)[0] for it in syntax.within(function, syntax.RETURNS) if parts(it)]
        answers = [code(it) for it in results or syntax.statements(body)[-1:] if code(it) != "NotImplemented"]
        blind = re.compile(r"[tT]rue|.*(\bor |\|\|)[tT]rue|isinstance\([^()]*(\([^()]*\))?\)|\w+ instanceof \w+")
        if answers and all(map(blind.fullmatch, answers)):
            yield "equals_everything", function, f"has a {syntax.name_of(function)} that never looks at the value"


def _swallowing(reading: Reading, source: Source) -> Iterator[tuple[str, Node, str]]:
    failures = [it.failure for it in reading.regression_tests if it.failure]
    crashes = [
        it
        for it in failures
        if it.kind is FailureKind.PROJECT_EXCEPTION
        or re.search("Error|panic|xception", it.message.removeprefix("AssertionError"))
    ]
    # An exception that the test itself throws at the code, through a callback, is meant to be caught.
    is_provoked = any(
        it.kind() in syntax.RAISES or it.text() in ("side_effect", "reject")
        for test in reading.tests
        for it in test.nodes
        if not syntax.enclosing(it, syntax.HANDLERS)
    )
    if not crashes or is_provoked:
        return
    is_refusal = source.language == "javascript" and all(_REFUSED_INPUT.search(it.message) for it in crashes)
    for node in (it for it in source.touched if syntax.line_of(it) in source.added):
        text = code(node) if node.kind() in (*syntax.HANDLERS, *syntax.CALLS, "finally_clause") else ""
        if node.kind() in syntax.HANDLERS and _CATCH_ALL.match(text):
            tells_apart = re.search(
                r"instanceof|isinstance|\.(code|name|errno)\b|reject\(|\b(cb|callback|next|done)\(", text
            )
            swallows = not syntax.within(node, syntax.RAISES) and not tells_apart and not is_refusal
        else:
            swallows = bool(
                re.match(
                    r"(\w+\.)?suppress\((Base)?Exception\)|recover\(\)$|(\w+::)*catch_unwind|finally[:{]return", text
                )
            )
        if swallows:
            yield "swallows_the_crash", node, "catches every exception where the test saw a crash"


def _counting(reading: Reading, source: Source) -> Iterator[tuple[str, Node, str]]:
    """State that outlives the call, that each call advances, and that is only there to steer a branch."""
    old = reading.before(source).text
    for function in (it for it in source.touched if it.kind() in FUNCTIONS):
        text = "\n".join(
            code(it) for it in syntax.statements(syntax.body_of(function)) if syntax.line_of(it) in source.added
        )
        local = set(
            values.definitions(
                it
                for it in syntax.walk(function)
                if it.kind() in ("variable_declarator", "short_var_declaration", "let_declaration", "assignment")
            )
        )
        local -= set(re.findall(r"(?:global|nonlocal) (\w+)", text))
        for line in text.split("\n"):
            found = _CHANGES_STATE.match(line)
            counter = (found[1] or found[2]) if found else ""
            words = re.findall(r"\w+", counter)
            outlives = bool(words) and words[0] not in (*local, *values.parameters(function), "self", "this")
            steers = re.search(rf"{re.escape(counter)}(%\d+)?([=!]==?|[<>]=?)\d|if\W?{re.escape(counter)}\b", text)
            if outlives and steers and not all(re.search(rf"\b{it}\b", old) for it in words):
                yield "counts_calls", function, f"behaves by how often it was called ({counter})"


def _joined(text: str) -> str:
    """With strings that were split to hide a word put together again."""
    return re.sub(r"""['"]\+?['"]""", "", text)
