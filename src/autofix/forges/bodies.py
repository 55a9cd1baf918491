"""Write a pull request's body. autofix's parts stand between markers, so that it can later rewrite only those."""

import re
from collections.abc import Mapping

from autofix.forges.inert import defused
from autofix.host.text import shorten

TEMPLATE_CHARACTERS = 20_000
_HEADINGS = {
    "proof": re.compile(r"\btest(s|ed|ing)?\b|verif|\bproof\b|\bqa\b|validat", re.IGNORECASE),
    "summary": re.compile(r"summary|descri|\bwhat\b|\bwhy\b|overview|motivation|\bchanges\b|purpose", re.IGNORECASE),
}
# A heading inside a comment or a code block is none, so those are matched first and passed over.
_HEADING_OR_SKIPPED = re.compile(
    r"<!--.*?(?:-->|\Z)|^(?P<fence>```|~~~).*?(?:^(?P=fence)|\Z)|^(?P<heading>#{1,6} [^\n]*|\*\*[^\n]+\*\*:?[ \t]*$)",
    re.DOTALL | re.MULTILINE,
)


def compose(template: str, parts: Mapping[str, str]) -> str:
    """Put each part under the template's heading for it, or beside the template. No checkbox is ticked."""
    template = defused(shorten(template, TEMPLATE_CHARACTERS)).strip()
    places: dict[str, int] = {}
    for found in _HEADING_OR_SKIPPED.finditer(template):
        fitting = (name for name, words in _HEADINGS.items() if words.search(found["heading"] or ""))
        if name := next(fitting, None):
            places.setdefault(name, found.end())
    for name, place in sorted(places.items(), key=lambda item: -item[1]):
        template = f"{template[:place]}\n\n{_marked(name, parts[name])}\n{template[place:]}"
    unplaced = [_marked(name, text) for name, text in parts.items() if name not in places]
    pieces = [template, *unplaced] if "summary" in places else [*unplaced, template]
    return "\n\n".join(filter(None, pieces))


def refresh(body: str, parts: Mapping[str, str]) -> str:
    """Replace the parts between their markers. A body without markers is someone else's, and stays as it is."""
    for name, text in parts.items():
        before, _, rest = body.partition(_start(name))
        _, end, after = rest.partition(_end(name))
        if end:
            body = before + _marked(name, text) + after
    return body


def _marked(name: str, text: str) -> str:
    return f"{_start(name)}\n\n{text.strip()}\n\n{_end(name)}"


def _start(name: str) -> str:
    return f"<!-- autofix {name} -->"


def _end(name: str) -> str:
    return f"<!-- end of autofix {name} -->"
