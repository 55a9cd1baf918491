"""Take a condition apart: which variables it compares with which constants, and what its branch gives."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from autofix.languages import syntax, values
from autofix.languages.edits import Node
from autofix.languages.registry import kinds_of
from autofix.languages.syntax import CALLS, FUNCTIONS, arguments, code, method, operator, parts, unwrap
from autofix.languages.values import BINARY, Definitions, Value, literal

EQUALITY = {"==", "===", "!=", "!==", "is", "is not"}
MEMBERSHIP = {"in", "not in"}
LOGIC = {"and", "or", "&&", "||", "not", "!"}
ARMS = kinds_of("case")
TERNARIES = kinds_of("ternary")
MATCHERS = re.compile(
    r"(?i)(starts|ends)_?with|has(prefix|suffix)?|includes|contains(key)?|(is)?(deep)?(strict)?equals?|equalfold|eq"
    r"|isclose|(full)?match(es|string)?|search|test|compare_digest"
)


@dataclass(frozen=True)
class ConstantMatch:
    """This is a comparison that only a few values of its subject satisfy. `options` holds those values."""

    subject: Node
    constant: Node
    options: list[Value]


@dataclass
class NodeScope:
    """This holds what is known at a node: its function's variables, and the `shared` definitions outside it."""

    node: Node
    shared: Definitions
    samples: Collection[Value] = ()
    """These are the test's values, which a narrow range may be meant to match."""

    @cached_property
    def functions(self) -> list[Node]:
        """Return the functions around the node, innermost first."""
        return [it for it in self.node.ancestors() if it.kind() in FUNCTIONS]

    @cached_property
    def known(self) -> dict[str, list[Node]]:
        local = values.definitions(it for function in self.functions[-1:] for it in list(syntax.walk(function))[1:])
        return {name: bound for name, bound in {**self.shared, **local}.items() if name not in self._given}

    def expanded(self, node: Node) -> list[Node]:
        return values.expanded(node, self.known)

    def is_constant(self, node: Node) -> bool:
        varying = {"self", "this", "cls", "arguments", *self._given}
        varying |= {name for name, bound in self.known.items() if len(bound) > 1}
        return all(varying.isdisjoint(syntax.names(it)) for it in self.expanded(node))

    def value(self, node: Node) -> Value | None:
        """Return the value of a constant, or None. For a computed constant, return the literals that go into it."""
        if not self.is_constant(node):
            return None
        node = values.resolved(node, self.known)
        if node.kind() == "regex":
            return (parts(node)[0].text(),)
        if (plain := literal(node)) is not None:
            return plain
        return sum((value for it in self.expanded(node) for value in values.literals(it)), ()) or None

    def terms(self, condition: Node, depth: int = 0) -> list[Node]:
        """Return the single comparisons of a condition, including those behind a variable or a shared helper."""
        node = values.resolved(condition, self.known)
        if node.kind() in (*BINARY, "not_operator", "unary_expression") and operator(node) in LOGIC and depth < 12:
            return [term for part in parts(node) for term in self.terms(part, depth + 1)]
        helpers = self.shared.get(method(node), []) if node.kind() in CALLS and depth < 4 else []
        results = [it for helper in helpers for it in syntax.returned(helper)]
        results += [body for it in helpers if (body := it.field("body")) and body.kind() not in syntax.BLOCKS]
        return [term for it in results for term in NodeScope(it, self.shared).terms(it, depth + 1)] or [node]

    def constant_results(self, branch: Node) -> list[Value]:
        """Return the constants that a branch returns or assigns."""
        found = []
        for statement in map(unwrap, syntax.statements(branch)):
            result: Node | None = statement
            if statement.kind() in syntax.RETURNS:
                result = next(iter(parts(statement)), None)
            elif statement.kind() in values.ASSIGNMENTS:
                result = values.value_of(statement)
            elif statement.kind().endswith("statement") or (statement.kind() in CALLS and statement != branch):
                continue
            if result and unwrap(result).kind() == "expression_list":  # Go's `value, nil`
                result = parts(unwrap(result))[0]
            if result and (value := self.value(result)) is not None:
                found.append(value)
        return found

    def match(self) -> ConstantMatch | None:
        """Return the node as a comparison with a constant, or None if it is not one."""
        pair, is_list = _compared(self.node)
        fixed = [side for side in pair if self.is_constant(side)]
        if len(fixed) == 2:  # a variable outside the function is not known to vary
            fixed = [side for side in pair if literal(values.resolved(side, self.known)) is not None]
        if len(pair) != 2 or len(fixed) != 1:
            return self._narrow_range()
        subject = unwrap(pair[pair[0] == fixed[0]])
        constant = values.resolved(fixed[0], self.known)
        if constant.kind() == "composite_literal":
            constant = parts(constant)[-1]
        elif constant.kind() in CALLS and method(constant).lower() in ("set", "frozenset", "compile"):
            constant = next(iter(arguments(constant)), constant)
        is_list &= constant.kind() in (*values.COLLECTIONS, "expression_list")
        listed = (
            [parts(it)[0] if it.kind() in values.PAIRS else it for it in parts(constant)] if is_list else [constant]
        )
        options = [self.value(it) for it in listed]
        if self.node.kind() in CALLS and re.search("(?i)match|search|test", method(self.node)):
            options = [_only_match(it) for it in options]
        found = [it for it in options if it is not None]
        is_type_check = re.match(r"typeof\b|type\(", code(subject))
        return ConstantMatch(subject, fixed[0], found) if found and not is_type_check else None

    def _narrow_range(self) -> ConstantMatch | None:
        """Read a narrow range, such as `41 < n < 43` or `abs(x - 2.5) < 1e-9`, as a comparison for equality."""
        if self.node.kind() not in BINARY or not re.fullmatch("[<>]=?( [<>]=?)?", operator(self.node)):
            return None
        outer = syntax.parent_of(self.node)
        whole = outer if outer and operator(outer) in ("and", "&&") else self.node
        varying = [it for it in syntax.within(whole, syntax.NAMES) if not self.is_constant(it)]
        text, bounds = code(whole), sorted(values.numbers(values.literals(whole)))
        if len(bounds) != 2 or len({it.text() for it in varying}) != 1 or re.search(r"%|len\(|\.length", text):
            return None
        low, high = bounds
        if re.search(r"\babs\(", text):
            return ConstantMatch(varying[0], self.node, [(high,)]) if low < 0.01 else None
        is_tight = low > 1 and high - low <= 2 - text.count("=") and len(re.findall("[<>]", text)) == 2
        inside = {it for it in values.numbers(self.samples) if low < it < high}
        inside |= {bound for bound in bounds if re.search(rf"={bound:g}\b|\b{bound:g}.=", text)}
        return ConstantMatch(varying[0], self.node, [(it,) for it in sorted(inside)]) if is_tight and inside else None

    @cached_property
    def _given(self) -> set[str]:
        return {name for function in self.functions for name in values.parameters(function)}


def sides(conditional: Node) -> list[Node]:
    """Return the condition, the branch that it guards and, for a ternary, the other branch."""
    inner = parts(conditional)
    if conditional.kind() in TERNARIES:
        return [inner[1], inner[0], inner[2]] if "if" in operator(conditional).split() else inner
    return [conditional.field("condition") or inner[0], conditional.field("consequence") or inner[-1]]


def _compared(term: Node) -> tuple[list[Node], bool]:
    """Return the two sides of a comparison, and whether a collection there lists alternatives."""
    if term.kind() in ARMS:
        switch = next((it for it in term.ancestors() if re.search("(switch|match)_(stat|expr)", it.kind())), term)
        return [parts(switch)[0], parts(term)[0]], term.kind() == "expression_case"
    # As a truth value, `n - 42` says `n != 42`.
    if term.kind() in BINARY and operator(term) in (*EQUALITY, *MEMBERSHIP, "-", "^"):
        return parts(term), operator(term) in MEMBERSHIP
    if term.kind() in CALLS and MATCHERS.fullmatch(method(term)):
        return [*filter(None, [syntax.receiver(term)]), *arguments(term)][-2:], "equal" not in method(term).lower()
    return [], False


def _only_match(pattern: Value | None) -> Value | None:
    """Return the only text that a regular expression matches, or None if it matches several."""
    if not pattern or not isinstance(pattern[0], str):
        return pattern
    text = re.sub(r"\\s[+*]?| [+*]", " ", re.sub(r"^\^|\$$|\\[AZ]", "", pattern[0]))
    return None if re.search(r"\\[dwDWS]|(?<!\\)[\[(*+?|{]", text) else (re.sub(r"\\(\W)", r"\1", text),)
