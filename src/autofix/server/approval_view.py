"""Lay out an approval for the page. The page gets tags from a fixed list and plain text, and never HTML."""

from collections.abc import Iterable, Iterator
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from autofix.contracts.actions import ApprovalParts
from autofix.contracts.model import Model

# An approver must see all that is published, so links, images and entities stay as they were written.
_MARKDOWN = MarkdownIt().enable("table").disable(["link", "image", "autolink", "reference", "entity", "html_inline"])
_FOLD_START, _FOLD_TITLE_END = "<details><summary>", "</summary>"
_OWN_MARKUP = {
    "</details>",
    *(f"<!-- {end}autofix {part} -->" for end in ("", "end of ") for part in ("summary", "proof")),
}


class TextPiece(Model):
    """The start of an element, its end, or some text."""

    kind: Literal["open", "close", "text"]
    tag: str = ""
    text: str = ""


class ApprovalView(Model):
    patch: str
    description: tuple[TextPiece, ...]
    effects: tuple[str, ...]

    @classmethod
    def of(cls, parts: ApprovalParts) -> "ApprovalView":
        description = tuple(_pieces(_MARKDOWN.parse(parts.description)))
        return cls(patch=parts.patch, description=description, effects=tuple(parts.effects.splitlines()))


def _pieces(tokens: Iterable[Token]) -> Iterator[TextPiece]:
    for token in tokens:
        if token.children:
            yield from _pieces(token.children)
        elif token.nesting and not token.hidden:
            yield TextPiece(kind="open" if token.nesting > 0 else "close", tag=token.tag)
        elif token.type == "html_block":
            yield from _html(token.content.strip())
        elif token.type in ("fence", "code_block"):
            yield TextPiece(kind="text", tag="pre", text=token.content)
        elif token.type in ("softbreak", "hardbreak", "hr", "code_inline", "text"):
            yield TextPiece(kind="text", tag=token.tag, text=token.content)


def _html(markup: str) -> Iterator[TextPiece]:
    """Unfold what a forge would fold, and show any other HTML as its source."""
    if markup.startswith(_FOLD_START) and markup.endswith(_FOLD_TITLE_END):
        yield TextPiece(kind="text", tag="h3", text=markup.removeprefix(_FOLD_START).removesuffix(_FOLD_TITLE_END))
    elif markup not in _OWN_MARKUP:
        yield TextPiece(kind="text", tag="pre", text=markup)
