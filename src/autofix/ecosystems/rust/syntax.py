"""Tell tests from code by syntax tree, since Rust keeps both in the same files."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from autofix.host.parsing import read_source
from autofix.languages.edits import Node
from autofix.languages.syntax import ParsedFile

_TEST_ATTRIBUTE = re.compile(
    r"#\[((\w+::)*(test|rstest|test_case|quickcheck|proptest)\b|cfg\((test\)|all\(([^()]*,)?test[,)]))"
)
_PREAMBLE = ("attribute_item", "line_comment", "block_comment")
_CONTAINERS = ("mod_item", "impl_item", "trait_item")
_DOC_LINES = re.compile(r"(?:^[ \t]*//[/!].*\n)+", re.MULTILINE)


@dataclass(frozen=True)
class RustItem:
    node: Node
    key: tuple[str, int]
    """This identifies the same item in another version of the file."""
    lead: str
    """This is the text since the previous item: blank lines, comments and attributes."""
    attributes: tuple[str, ...]

    @property
    def is_test(self) -> bool:
        return any(map(_TEST_ATTRIBUTE.match, self.attributes))

    @property
    def body(self) -> "Node | None":
        return self.node.field("body") if self.node.kind() in _CONTAINERS else None


def with_tests_of(before: str, after: str) -> str | None:
    """Return `before` with the test items and doctests of `after`, or None if neither has any."""
    old, new = _parse(before), _parse(after)
    if not any("```" in text or any(_test_items(text, root)) for text, root in ((before, old), (after, new))):
        return None
    merged, end = _merge(before, old, after, new)
    if not merged.endswith("\n") and end == len(before) and after.endswith("\n") and merged != before:
        merged += "\n"
    return merged + before[end:]


def test_lines(source: str) -> list[range]:
    spans = (item.node.range() for item in _test_items(source, _parse(source)))
    return [range(span.start.line + 1, span.end.line + 2) for span in spans]


def test_modules(source: str) -> set[str]:
    """Return the modules in files of their own that this file declares for tests only."""
    declared = (item.node for item in _items(source, _parse(source)) if item.is_test and not item.body)
    return {name.text() for node in declared if node.kind() == "mod_item" and (name := node.field("name"))}


def has_bare_tests(source: str) -> bool:
    """Tell whether test functions stand outside every module, as they do in the file of a test module."""
    return any(item.is_test and item.node.kind() == "function_item" for item in _items(source, _parse(source)))


def module_files(root: Path) -> dict[str, Path]:
    """Map the name prefix of each of a crate's modules ("", "a::", "a::b::") to its file, if it has one."""
    found: dict[str, Path] = {}

    def read(file: Path, prefix: str, folder: Path) -> None:
        if file.is_file() and file.resolve() not in found.values():
            found[prefix] = file.resolve()
            source = read_source(file)
            walk(source, _parse(source), prefix, folder, file.parent)

    def walk(source: str, container: Node, prefix: str, folder: Path, beside: Path) -> None:
        for item in _items(source, container):
            if item.node.kind() != "mod_item" or not (field := item.node.field("name")):
                continue
            name, inner = field.text().removeprefix("r#"), f"{prefix}{field.text()}::"
            if item.body:
                walk(source, item.body, inner, folder / name, folder / name)
            elif moved := re.search(r'#\[path="(.+?)"', "".join(item.attributes)):
                read(beside / moved[1], inner, (beside / moved[1]).parent)
            else:
                read(folder / f"{name}.rs", inner, folder / name)
                read(folder / name / "mod.rs", inner, folder / name)

    read(root, "", root.parent)
    return found


def _parse(source: str) -> Node:
    return ParsedFile("lib.rs", source).root


def _start(container: Node) -> int:
    return container.range().start.index + 1 if container.parent() else 0


def _items(source: str, container: Node) -> Iterator[RustItem]:
    seen: Counter[str] = Counter()
    position, attributes = _start(container), []
    for node in container.named_children():
        if node.kind() in _PREAMBLE:
            attributes += ["".join(node.text().split())] if node.kind() == "attribute_item" else []
            continue
        names = [part.text() for field in ("name", "trait", "type") if (part := node.field(field))]
        label = f"{node.kind()} {names or node.text()} {any(map(_TEST_ATTRIBUTE.match, attributes))}"
        seen[label] += 1
        yield RustItem(node, (label, seen[label]), source[position : node.range().start.index], tuple(attributes))
        position, attributes = node.range().end.index, []


def _test_items(source: str, container: Node) -> Iterator[RustItem]:
    for item in _items(source, container):
        if item.is_test:
            yield item
        elif item.body:
            yield from _test_items(source, item.body)


def _merge(before: str, old: Node, after: str, new: Node) -> tuple[str, int]:
    """Return the merged items of a file or block, and where in `before` they end."""
    old_items, new_items = list(_items(before, old)), list(_items(after, new))
    code = {item.key: item for item in old_items if not item.is_test}
    new_by_key = {item.key: item for item in new_items}
    # Each test keeps its place behind the last item that both versions have.
    following: dict[tuple[str, int] | None, str] = {}
    anchor = None
    for item in new_items:
        if item.is_test:
            following[anchor] = following.get(anchor, "") + item.lead + item.node.text()
        elif item.key in code:
            anchor = item.key
    text = following.get(None, "")
    for key, item in code.items():
        updated = new_by_key.get(key)
        text += _with_doctests(item.lead, updated.lead) if updated else item.lead
        span = item.node.range()
        if updated and updated.body and item.body:
            inner, end = _merge(before, item.body, after, updated.body)
            text += before[span.start.index : _start(item.body)] + inner + before[end : span.end.index]
        else:
            text += item.node.text()
        text += following.get(key, "")
    return text, old_items[-1].node.range().end.index if old_items else _start(old)


def _with_doctests(old: str, new: str) -> str:
    """Return the text before an item, with the new documentation if either version holds an example."""
    old_docs, new_docs = (_DOC_LINES.findall(lead) for lead in (old, new))
    if "```" not in "".join(old_docs + new_docs):
        return old
    if _DOC_LINES.sub("", old) == _DOC_LINES.sub("", new):
        return new
    # The attributes differ too, and they are code.
    rest = _DOC_LINES.sub("", old)
    first_line = len(rest) - len(rest.lstrip("\r\n"))
    return rest[:first_line] + "".join(new_docs) + rest[first_line:]
