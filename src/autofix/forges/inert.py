"""Keep other people's text from acting on a forge.

Forges find mentions and references after they render Markdown, so escaping does not help. A zero-width space does,
and leaves the text looking as it did.
"""

import re

from autofix.host.redact import redact
from autofix.host.text import plain

_ZERO_WIDTH_SPACE = "\u200b"
CLOSING_WORD = r"(?:clos|fix|resolv|reopen|implement)(?:e|es|ed|s|ing)?"
_TRIGGER_PATTERNS = (
    r"@(?=\S)",  # a mention
    r"[#!](?=\d)|\bGH-(?=\d)",  # a reference, which leaves a back-link and may close an issue
    r"&(?=#?\w+;)",  # an entity that spells one of those
    r"^[ \t]*(?=/)",  # a GitLab quick action, or a command to a bot
    rf"\b(?={CLOSING_WORD}\b[:\s]{{1,9}}(?:issues?\s{{1,9}})?(?:https?:|[a-z]+-\d))\w",  # by URL or key
    r"\[(?=(?:skip|no)[ -](?:ci|actions)\]|(?:ci|actions)[ -]skip\])",  # would switch CI off
)
_TRIGGERS = re.compile("|".join(_TRIGGER_PATTERNS), re.IGNORECASE | re.MULTILINE)
_MARKUP = re.compile(r"<(?=[a-z/!?])|\](?=[(\[:])|:(?=\\?/\\?/)", re.IGNORECASE)


def defused(text: str) -> str:
    """Return the text so that it notifies nobody, closes nothing and runs no command. Markdown and links still work."""
    return _TRIGGERS.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", redact(plain(text)))


def inert(text: str) -> str:
    """Return the text defused, and also with its HTML, images and disguised links disabled."""
    return _MARKUP.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", defused(text))


def quoted(text: str) -> str:
    """Return the text inert and in a block quote, whose end closes any code block that the text left open."""
    return "\n".join(f"> {line}".rstrip() for line in inert(text.strip()).split("\n"))
