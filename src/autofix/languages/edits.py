"""Describe changes to the text of a parsed file."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Node: TypeAlias = "SgNode"


@dataclass(frozen=True)
class Edit:
    """An edit puts `text` in place of the characters from `start` to `end`."""

    start: int
    end: int
    text: str


def replace(node: Node, text: str) -> Edit:
    return Edit(node.range().start.index, node.range().end.index, text)


def insert(position: int, text: str) -> Edit:
    return Edit(position, position, text)


def insert_before(node: Node, text: str) -> Edit:
    return insert(node.range().start.index, text)


def wrap(node: Node, opening: str, closing: str = ")") -> list[Edit]:
    return [insert_before(node, opening), insert(node.range().end.index, closing)]


def insert_statement(text: str, following: Node, statement: str) -> Edit:
    """Insert a statement before another: on a line of its own if that one starts its line, else with a semicolon."""
    start = following.range().start.index
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    return insert(start, f"{statement.rstrip(';')}; " if indent.strip() else f"{statement}\n{indent}")
