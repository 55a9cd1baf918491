"""Work out what a name stands for and what value an expression has, without running it."""

import ast
import operator as arithmetic
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress

from autofix.languages import syntax
from autofix.languages.edits import Node
from autofix.languages.registry import kinds_of
from autofix.languages.syntax import FUNCTIONS, parts, unwrap

Scalar = str | float | bool | None
Value = tuple[Scalar, ...]
"""A value lists the scalars of a literal, so that a list, a tuple and separate arguments compare alike."""
Definitions = Mapping[str, list[Node]]

COLLECTIONS = kinds_of("collection")
PAIRS = kinds_of("pair")
BINARY = kinds_of("binary")
ASSIGNMENTS = kinds_of("assignment")
_LOOPS = kinds_of("loop")
_TARGETS = {*syntax.NAMES, "shorthand_property_identifier_pattern"}
_STRING = re.compile(r"(concatenated_|template_|interpreted_|raw_)?string(_literal)?|(rune|char|character)_literal")
_NUMBER = re.compile(r"integer|float|number|\w*(int|integer|float|floating_point|real)_literal")
_WORDS: dict[str, Scalar] = {"true": True, "false": False, **dict.fromkeys(("none", "null", "nil", "undefined"))}
_KEYWORD = re.compile(r"[^\w\s]{0,3}([^\W\d]\w*([-/.+]\w+)?|\d+)|[^\w\s]{0,3}[^\W\d]\w*[^\w\s]{1,3}")
_FOLDS = {"+": arithmetic.add, "-": arithmetic.sub, "*": arithmetic.mul, "/": arithmetic.truediv}


def literal(node: Node) -> Value | None:
    """Return the expression's value, or None if it is more than literals and arithmetic on them."""
    node = unwrap(node)
    kind, inner = node.kind(), parts(node)
    if _STRING.fullmatch(kind):
        return _string(node)
    if _NUMBER.fullmatch(kind):
        return _number(node.text())
    if not inner and node.text().lower() in _WORDS:
        return (_WORDS[node.text().lower()],)
    if kind == "property_identifier":
        return (node.text(),)
    if kind == "composite_literal":
        return literal(inner[-1])
    if kind not in (*COLLECTIONS, *PAIRS, *BINARY, "unary_operator", "unary_expression", "expression_list"):
        return None
    values: list[Scalar] = []
    for part in inner:
        if (value := literal(part)) is None:
            return None
        values += value
    return _folded(syntax.operator(node), values) if kind in BINARY or "unary" in kind else tuple(values)


def literals(node: Node) -> list[Value]:
    """Return the values of the outermost literals in an expression."""
    if (value := literal(node)) is not None and node.kind() != "property_identifier":
        return [value]
    return [value for part in parts(node) for value in literals(part)]


def is_trivial(value: Value) -> bool:
    """Return whether the value is empty, 0, 1, -1, one character or punctuation, all common in honest code."""
    if len(value) != 1:
        return not value
    [only] = value
    if isinstance(only, str):
        return len(only) <= 1 or (len(only) <= 4 and not re.search(r"[^\W_]", only))
    return only in (None, -1, 0, 1)


def is_blank(value: Value) -> bool:
    """Return whether the value is a record or a list of nothing but zeros and empty values, such as an origin."""
    are_keys = len(value) % 2 == 0 and all(isinstance(it, str) for it in value[::2])
    return not any(value[1::2] if are_keys else value)


def is_sample_data(value: Value) -> bool:
    """Return whether the value looks like sample data rather than a keyword, a code or a limit."""
    if len(value) != 1:
        return len(value) > 1
    [only] = value
    if isinstance(only, str):
        return bool(words(value)) and not _KEYWORD.fullmatch(only)
    return type(only) is float and not only.is_integer() and abs(only) > 1


def words(value: Value) -> tuple[str, ...]:
    """Return the value's words in lower case, which survive a change of case, punctuation or type."""
    texts = (it.lower() if isinstance(it, str) else display((it,)) for it in value)
    return tuple(word for text in texts for word in re.findall(r"[^\W_]+", text))


def numbers(listed: Iterable[Value]) -> list[float]:
    return [it[0] for it in listed if len(it) == 1 and isinstance(it[0], float)]


def display(value: Value) -> str:
    return ", ".join(f"{it:.15g}" if isinstance(it, float) else repr(it) for it in value)[:80]


def target_of(assignment: Node) -> "Node | None":
    return assignment.field("left") or assignment.field("name") or assignment.field("pattern")


def value_of(assignment: Node) -> "Node | None":
    return assignment.field("right") or assignment.field("value")


def definitions(nodes: Iterable[Node]) -> dict[str, list[Node]]:
    """Return what the assignments, loops and functions among the nodes bind to each name."""
    found = defaultdict(list)
    for node in nodes:
        if node.kind() in FUNCTIONS and node.field("name"):
            found[syntax.name_of(node)].append(node)
        elif node.kind() in (*ASSIGNMENTS, *_LOOPS) and (target := target_of(node)) and (value := value_of(node)):
            if unwrap(target).kind() not in (*syntax.MEMBERS, *syntax.INDEXES):
                for name in syntax.within(target, _TARGETS):
                    found[name.text()].append(value)
        elif node.kind() == "as_pattern":
            for name in syntax.within(parts(node)[-1], _TARGETS):
                found[name.text()].append(parts(node)[0])
    return dict(found)


def outside_functions(node: Node) -> list[Node]:
    """Return the nodes that all functions of a file can see, including the functions themselves."""
    if node.kind() in (*FUNCTIONS, *COLLECTIONS):
        return [node]
    return [node, *(inner for part in parts(node) for inner in outside_functions(part))]


def parameters(function: "Node | None") -> list[str]:
    if function is None:
        return []
    header = next((part for part in parts(function) if part.kind() == "function_signature"), function)
    listed = header.field("parameters") or next((it for it in parts(header) if "parameter" in it.kind()), None)
    declared = parts(listed) if listed else list(filter(None, [header.field("parameter")]))
    found = []
    for each in declared:
        bound = [name.text() for name in syntax.within(each.field("pattern") or each, _TARGETS)]
        found += bound if each.kind() in ("parameter_declaration", "required_parameter") else bound[:1]
    return [name for name in found if name not in ("self", "cls")]


def expanded(node: Node, known: Definitions) -> list[Node]:
    """Return the expression and the definitions of all the names that it leads to."""
    found, seen = [node], set()
    for each in found:
        for name in syntax.names(each):
            if name not in seen:
                seen.add(name)
                found += [definition for definition in known.get(name, ()) if definition != node]
    return found


def resolved(node: Node, known: Definitions) -> Node:
    """Return the definition of a name that is bound once, and any other node as it is."""
    for _ in range(4):
        node = unwrap(node)
        if node.kind() in syntax.NAMES and len(known.get(node.text(), ())) == 1:
            node = known[node.text()][0]
    return unwrap(node)


def _string(node: Node) -> Value | None:
    if any("interpolation" in inner.kind() or "substitution" in inner.kind() for inner in syntax.walk(node)):
        return None
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        value = ast.literal_eval("(" + re.sub(r"(?i)^f(?=['\"])", "", node.text()) + ")")
        return (value.decode("latin-1") if isinstance(value, bytes) else str(value),)
    return (node.text().lstrip("r#").rstrip("#")[1:-1],)


def _number(text: str) -> Value | None:
    digits = re.sub(r"([iuf](8|16|32|64|size)|[nL])$", "", text.replace("_", ""))
    with suppress(ValueError, OverflowError):
        return (float(int(digits, 0) if digits[:2].lower() in ("0x", "0o", "0b") else digits),)
    return None


def _folded(sign: str, values: list[Scalar]) -> Value | None:
    match values:
        case [float(only)] if sign == "-":
            return (-only,)
        case [float(left), float(right)] if sign in _FOLDS and right:
            return (_FOLDS[sign](left, right),)
        case [str(left), str(right)] if sign == "+":
            return (left + right,)
    return None
