"""Match paths against the glob patterns that JavaScript tools take."""

import posixpath
import re

_PART = re.compile(r"\*\*/?|[?@+*]?\([^()]*\)|\{[^{}]*\}|\[[\w-]+\]|.")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def glob_regex(pattern: str) -> str:
    """Translate a glob, which may have braces and groups such as `?(x)`, into a regular expression."""
    return "".join(map(_translate, _PART.findall(posixpath.normpath(pattern))))


def _translate(part: str) -> str:
    if len(part) == 1 or part in _WILDCARDS:
        return _WILDCARDS.get(part) or re.escape(part)
    if part.startswith("["):
        return part
    repeat = part[0] if part[0] in "?+*" else ""
    choices = re.split("[,|]", part.lstrip("?@+*")[1:-1])
    return f"(?:{'|'.join(glob_regex(choice) if choice else '' for choice in choices)}){repeat}"
