"""Find a test in its file and the assertions in a test, and turn an assertion into one that must fail."""

import re
from dataclasses import dataclass

from autofix.languages import syntax
from autofix.languages.base import Language
from autofix.languages.edits import Edit, Node, insert_before, replace, wrap
from autofix.languages.registry import LANGUAGES, any_of
from autofix.languages.syntax import CALLS, FUNCTIONS, ParsedFile, arguments, callee, method, parts, unwrap
from autofix.languages.values import literal

_COMMON_ASSERTS = r"(^|[.:])_?(assert|expect|verify|check|should|must)|\bfail$"
_ASSERTS = any_of([_COMMON_ASSERTS, *(it.assertions for it in LANGUAGES)], re.IGNORECASE)
_NEGATABLE = any_of(it.negatable_assertions for it in LANGUAGES)
_EQUALS = any_of(it.equality_assertions for it in LANGUAGES)
_TRUTHS = any_of(it.truth_assertions for it in LANGUAGES)
_OPPOSITES = {name: opposite for it in LANGUAGES for name, opposite in it.opposite_assertions.items()}
_EXCEPTIONS = re.compile(r"raises|assertRaises(Regex)?")
_CATCHES_ASSERTIONS = re.compile(r"except(:|.*\b(Base)?Exception\b|.*AssertionError)|catch")


@dataclass(frozen=True)
class Assertion:
    """This wraps an `assert` statement or the call of an assertion."""

    node: Node

    @property
    def sides(self) -> tuple[Node, Node] | None:
        """Return the actual and the expected value, if the assertion says that two values are equal."""
        if self.node.kind() == "assert_statement":
            claim = unwrap(parts(self.node)[0])
            is_equality = claim.kind() == "comparison_operator" and syntax.operator(claim) in ("==", "is")
            pair = parts(claim) if is_equality else []
        elif not _EQUALS.fullmatch(method(self.node)) or ".not." in callee(self.node):
            pair = []
        else:
            pair = [*self._subject, *arguments(self.node)][:2]
        if len(pair) != 2 or any(re.search("keyword|splat|spread", side.kind()) for side in pair):
            return None
        return (pair[1], pair[0]) if literal(pair[0]) is not None and literal(pair[1]) is None else (pair[0], pair[1])

    @property
    def lines(self) -> range:
        """Return the assertion's lines. For `with raises(…)` they include its block."""
        outer = syntax.parent_of(self.node)
        opens_a_block = outer is not None and outer.kind() in ("with_item", "as_pattern")
        return syntax.lines_of((opens_a_block and syntax.enclosing(self.node, {"with_statement"})) or self.node)

    @property
    def expects_exception(self) -> bool:
        expects_error = r"(?<![nN]ot\.)\b(\w*[rR]aises|throws?|toThrow|rejects)"
        return self.node.kind() in CALLS and bool(re.search(expects_error, callee(self.node)))

    @property
    def is_hollow(self) -> bool:
        """Return whether the assertion holds whatever the code does, or its failure is caught."""
        if self.node.kind() == "assert_statement":
            claims = parts(self.node)[:1]
        else:
            claims = [*self._subject, *arguments(self.node)][: 1 if _TRUTHS.fullmatch(method(self.node)) else None]
        if self.sides and syntax.code(self.sides[0]) == syntax.code(self.sides[1]):
            return True
        is_fixed = all(literal(it) is not None or re.search(r"(\bor |\|\|)[tT]rue$", syntax.code(it)) for it in claims)
        states_a_claim = self.node.kind() == "assert_statement" or _TRUTHS.fullmatch(method(self.node)) or self.sides
        return bool(states_a_claim and is_fixed) or self._is_caught

    def negated(self, other: str, language: Language) -> list[Edit]:
        """Return edits that make the assertion fail wherever it held, or none if that is not certain.

        `other` names a function that gives a value like its argument and unequal to it.
        """
        node = self.node
        if self.is_hollow or not self._stands_alone or not _NEGATABLE.match(syntax.code(node)):
            return []
        if self.sides:
            expected = self.sides[1]
            if expected.kind() in CALLS and method(expected) == "approx" and arguments(expected):
                expected = arguments(expected)[0]
            return wrap(expected, f"{other}(")
        if node.kind() == "assert_statement":
            return wrap(parts(node)[0], "not (")
        name, given, function = method(node), arguments(node), node.field("function")
        last = parts(function)[-1] if function and function.kind() in syntax.MEMBERS else None
        if self._subject and last:
            is_negative = ".not." in callee(node)
            nots = [it for it in syntax.within(node, {"property_identifier"}) if it.text() == "not"]
            start = nots[-1].range().start.index if is_negative else 0
            return [Edit(start, start + 4, "")] if is_negative else [insert_before(last, "not.")]
        if _TRUTHS.fullmatch(name) and given:
            return wrap(given[0], f"{language.not_operator}(")
        if _EXCEPTIONS.fullmatch(name) and given and given[0].kind() != "keyword_argument":
            return [replace(given[0], 'type("Other", (Exception,), {})')]
        return [replace(last, _OPPOSITES[name])] if last and name in _OPPOSITES else []

    @property
    def _subject(self) -> list[Node]:
        """Return the `x` of `expect(x).toBe(y)`, or nothing for another form."""
        function = self.node.field("function")
        calls = syntax.within(function, CALLS) if function else []
        return next((arguments(call)[:1] for call in calls if callee(call) == "expect"), [])

    @property
    def _stands_alone(self) -> bool:
        """Return whether the assertion runs whenever its statement does."""
        outer = syntax.parent_of(self.node)
        places = (*syntax.BLOCKS, "arrow_function", "return_statement", "with_item", "as_pattern", "program")
        return bool(outer and outer.kind() in places)

    @property
    def _is_caught(self) -> bool:
        for inner, outer in zip([self.node, *self.node.ancestors()], self.node.ancestors(), strict=False):
            if outer.kind() == "try_statement" and inner == outer.field("body"):
                handlers = [it for it in parts(outer) if it.kind() in syntax.HANDLERS]
                catching = [it for it in handlers if _CATCHES_ASSERTIONS.match(syntax.code(it).partition(":")[0] + ":")]
                if any(not syntax.within(it, syntax.RAISES) and not assertions_in(it) for it in catching):
                    return True
            is_inside_with = outer.kind() == "with_statement" and inner == outer.field("body")
            if is_inside_with and re.search(r"(raises|Raises|suppress)\(", syntax.code(parts(outer)[0])):
                return True
        return False


def assertions_in(node: Node) -> list[Assertion]:
    found: list[Node] = []
    for inner in syntax.walk(node):
        if inner.kind() == "assert_statement" or (inner.kind() in CALLS and _ASSERTS.search(_chain(inner))):
            outer = syntax.parent_of(inner)
            is_inner_link = found and outer and outer.kind() in syntax.MEMBERS and found[-1] in inner.ancestors()
            if not is_inner_link:
                found.append(inner)
    return [Assertion(it) for it in found]


def find_tests(source: ParsedFile, function: str) -> list[Node]:
    """Return the definitions that a runner's name for a test may mean: functions, or calls such as `it("…", …)`."""
    if source.language.tests_are_calls:
        calls = [call for call in source.root.find_all(kind="call_expression") if _title_fits(call, function)]
        longest = max((len(arguments(call)[0].text()) for call in calls), default=0)
        return [call for call in calls if len(arguments(call)[0].text()) == longest]
    *outer, name = re.split(r"::|[.#]", re.sub(r"[(\[/].*", "", function))
    namesakes = [it for it in _functions(source.root) if syntax.name_of(it) == name]
    classes = {it: syntax.enclosing(it, syntax.CLASSES) for it in namesakes}
    exact = [it for it, owner in classes.items() if ([syntax.name_of(owner)] if owner else []) == outer[-1:]]
    return [_decorated(it) for it in exact or namesakes]


def enclosing_test(source: ParsedFile, line: int) -> "Node | None":
    """Return the test, or else the helper, that contains this line."""
    around = source.around([line])
    if source.language.tests_are_calls:
        tests = [it for it in around if it.kind() in CALLS and _title(it) is not None and body_of_test(it)]
        if tests := [it for it in tests if not re.match(r"describe|group|suite|context", callee(it))]:
            return tests[-1]
    return next((_decorated(it) for it in around if it.kind() in FUNCTIONS), None)


def body_of_test(test: Node) -> "Node | None":
    inner = arguments(test) if test.kind() in CALLS else [test, *parts(test)]
    function = next((it for it in inner if it.kind() in FUNCTIONS), None)
    return syntax.body_of(function) if function else None


def _functions(node: Node) -> list[Node]:
    return [node] if node.kind() in FUNCTIONS else [it for part in parts(node) for it in _functions(part)]


def _decorated(function: Node) -> Node:
    parent = function.parent()
    return parent if parent and parent.kind() == "decorated_definition" else function


def _title(call: Node) -> str | None:
    given = arguments(call)
    if len(given) < 2 or "string" not in given[0].kind():
        return None
    value = literal(given[0])
    return str(value[0]) if value else given[0].text()


def _title_fits(call: Node, function: str) -> bool:
    title = _title(call)
    return bool(title and (function == title or function.endswith(f" {title}")) and body_of_test(call))


def _chain(call: Node) -> str:
    """Return the callee without the arguments of the calls inside it."""
    text, count = callee(call), 1
    while count:
        text, count = re.subn(r"\([^()]*\)", "", text)
    return text.rstrip("!")
