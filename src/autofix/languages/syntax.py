"""Parse a file, and read its syntax tree in the same way for every language."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from autofix.languages.edits import Edit, Node
from autofix.languages.registry import kinds_of, language_of

FUNCTIONS = kinds_of("function")
CLASSES = kinds_of("class")
CALLS = kinds_of("call")
MEMBERS = kinds_of("member")
INDEXES = kinds_of("index")
BLOCKS = kinds_of("block")
CONDITIONALS = kinds_of("if", "ternary")
RETURNS = kinds_of("return")
RAISES = kinds_of("raise")
HANDLERS = kinds_of("handler")
NAMES = kinds_of("name")
_WRAPPERS = kinds_of("wrapper")


class ParsedFile:
    """This holds a file and its syntax tree. `added` has the numbers of the lines that a change adds to it."""

    def __init__(self, path: str, text: str, added: Collection[int] = ()) -> None:
        self.path = path
        self.text = text
        self.added = added
        language = language_of(path)
        assert language, f"no language is declared for {path}"
        self.language = language

    @staticmethod
    def can_parse(path: str) -> bool:
        return language_of(path) is not None and ".min." not in path

    @staticmethod
    def is_code(path: str) -> bool:
        """Return whether the file can be parsed and holds code rather than data."""
        return ParsedFile.can_parse(path) and ParsedFile(path, "").language.is_code

    @cached_property
    def root(self) -> Node:
        from ast_grep_py import SgRoot

        return SgRoot(self.text, self.language.grammars[PurePosixPath(self.path).suffix]).root()

    @cached_property
    def touched(self) -> list[Node]:
        """Return the nodes that hold an added line."""
        return self.around(self.added)

    @cached_property
    def new_code(self) -> list[Node]:
        """Return the outermost nodes that lie wholly on added lines."""
        new = [it for it in self.touched[1:] if self.is_new(it) and it.kind() not in BLOCKS]
        inside = set(new)
        return [it for it in new if inside.isdisjoint(it.ancestors()) and not enclosing(it, {"string"})]

    def around(self, lines: Collection[int]) -> list[Node]:
        """Return the nodes that hold any of these lines, each after its parent."""
        found, pending = [], [self.root]
        while pending:
            node = pending.pop()
            if any(number in lines for number in lines_of(node)):
                found.append(node)
                pending += reversed(parts(node))
        return found

    def is_new(self, node: Node) -> bool:
        return all(number in self.added for number in lines_of(node))

    def edited(self, edits: Iterable[Edit]) -> str:
        """Return the text with the edits applied. Insertions at one place keep their order."""
        pieces, position = [], 0
        for edit in sorted(dict.fromkeys(edits), key=lambda edit: (edit.start, edit.end)):
            if edit.start >= position:
                pieces += [self.text[position : edit.start], edit.text]
                position = edit.end
        return "".join(pieces) + self.text[position:]


def line_of(node: Node) -> int:
    return node.range().start.line + 1


def lines_of(node: Node) -> range:
    end = node.range().end
    return range(line_of(node), max(end.line + (end.column > 0), line_of(node)) + 1)


def parts(node: Node) -> list[Node]:
    """Return the node's children without punctuation, keywords and comments."""
    return [child for child in node.children() if child.is_named() and "comment" not in child.kind()]


def walk(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += reversed(parts(current))


def within(node: Node, kinds: Collection[str]) -> list[Node]:
    return [inner for inner in walk(node) if inner.kind() in kinds]


def enclosing(node: Node, kinds: Collection[str]) -> "Node | None":
    return next((outer for outer in node.ancestors() if outer.kind() in kinds), None)


def unwrap(node: Node) -> Node:
    """Return the node without the parentheses and other wrappers around its value."""
    while node.kind() in _WRAPPERS and len(inner := parts(node)) == 1:
        node = inner[0]
    return node


def parent_of(node: Node) -> "Node | None":
    """Return the nearest ancestor that is not a wrapper."""
    return next((outer for outer in node.ancestors() if unwrap(outer) == outer), None)


def operator(node: Node) -> str:
    children = node.children()
    operators = (it for it in children if not it.is_named() or ("_operator" in it.kind() and it.is_leaf()))
    return " ".join(it.text() for it in operators)


def tokens(node: Node) -> list[str]:
    """Return the code's tokens, without comments and docstrings."""
    found, pending = [], [node]
    while pending:
        current = pending.pop()
        if "comment" in current.kind() or is_docstring(current):
            continue
        if current.is_leaf() or "string" in current.kind():
            found.append(current.text())
        else:
            pending += reversed(current.children())
    return found


def code(node: Node) -> str:
    """Return the tokens as one text, with a space only between two words, so that layout does not affect a match."""
    return re.sub(r"(?<!\w)\0|\0(?!\w)", "", "\0".join(tokens(node))).replace("\0", " ")


def is_docstring(statement: Node) -> bool:
    return statement.kind() == "expression_statement" and unwrap(statement).kind() == "string"


def name_of(node: Node) -> str:
    """Return the name of a function or class, also when it gets its name by assignment."""
    signature = next((part for part in parts(node) if part.kind() == "function_signature"), node)
    if name := signature.field("name") or next((it for it in parts(node) if it.kind() == "simple_identifier"), None):
        return name.text()
    parent = node.parent()
    target = parent and (parent.field("name") or parent.field("left") or parent.field("key"))
    return target.text().rpartition(".")[2] if target else ""


def callee(call: Node) -> str:
    return "".join(code(child) for child in call.children()[:-1] if child.text() != "new")


def method(call: Node) -> str:
    """Return the last name of the callee: `c` for `a.b.c()`."""
    return re.split(r"\.|::", callee(call))[-1].rstrip("!")


def receiver(call: Node) -> "Node | None":
    function = call.field("function")
    return parts(function)[0] if function and function.kind() in MEMBERS else call.field("object")


def arguments(call: Node) -> list[Node]:
    listed = call.children()[-1]
    if listed.kind() == "call_suffix":
        listed = parts(listed)[0]
    return [listed] if listed.kind() == "generator_expression" else [unwrap(part) for part in parts(listed)]


def statements(body: "Node | None") -> list[Node]:
    if body is None:
        return []
    return [inner for part in parts(body) for inner in statements(part)] if body.kind() in BLOCKS else [body]


def body_of(node: Node) -> "Node | None":
    return node.field("body") or next((part for part in parts(node) if part.kind() in BLOCKS), None)


def returned(node: Node) -> list[Node]:
    """Return the value of each `return` inside the node that has one."""
    return [parts(it)[0] for it in within(node, RETURNS) if parts(it)]


def names(node: Node) -> list[str]:
    """Return the variables that an expression mentions, without members and the names of keyword arguments."""

    def is_label(name: Node) -> bool:
        parent = name.parent()
        field = parent and {"attribute": "attribute", "keyword_argument": "name"}.get(parent.kind())
        return bool(parent and field and parent.field(field) == name)

    return [name.text() for name in within(node, NAMES) if not is_label(name)]
