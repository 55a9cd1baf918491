"""Word a commit message as the repository's own history does."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from autofix.contracts.tasks import LONGEST_SUBJECT
from autofix.forges.inert import defused

_TYPES = "fix|feat|chore|docs|refactor|tests?|ci|build|perf|style|revert"
_CONVENTIONAL = re.compile(rf"(?i)(?:{_TYPES})(?P<scope>\([^)]+\))?!?: +")
_AREA = re.compile(r"(?P<area>[\w./-]+): +")
_TAG = re.compile(r"(?i)(?:\[(?:bug|fix|bugfix)\]|BUG:|:bug:|\N{BUG}) +")
_ANY_TAG = re.compile(r"(?:\[\w+\]|[A-Z]{3,5}:|:\w+:|[^\x00-\u2000\w]\ufe0f?) +")
_TRAILER = re.compile(r"(?im)^[^\S\n]*[\w-]+-by:.*\n?")  # an agent must not sign for anyone


def commit_message(title: str, summary: str, history: Sequence[str], paths: Sequence[str]) -> str:
    """Write a message in the style of those in `history`. The summary's first line is the subject, if it fits."""
    first, _, rest = _TRAILER.sub("", defused(summary)).strip().partition("\n")
    first = first.lstrip("# ").strip()
    if not re.search(r"\w", _bare(first)) or len(first) > LONGEST_SUBJECT:
        first, rest = _fix_of(defused(title)), f"{first}\n{rest}"
    subjects = [message.strip().partition("\n")[0] for message in history if message.strip()]
    paragraphs = [_styled(first, subjects, paths), *map(_wrapped, re.split(r"\n\s*\n", rest.strip()[:4000]))]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _fix_of(title: str) -> str:
    title = _bare(title)
    subject = title if re.match(r"(?i)fix", title) else f"Fix: {title}"
    return subject if len(subject) <= LONGEST_SUBJECT else f"{subject[: LONGEST_SUBJECT - 3].rstrip()}..."


def _styled(subject: str, subjects: list[str], paths: Sequence[str]) -> str:
    def mostly(has: Callable[[str], object]) -> bool:
        return sum(bool(has(text)) for text in subjects) * 2 > len(subjects)

    own = _CONVENTIONAL.match(subject)
    prefix = ""
    if mostly(_ANY_TAG.match):
        prefix = _commonest([found[0] for text in subjects if (found := _TAG.match(text))])
    elif mostly(_CONVENTIONAL.match):
        prefix = own[0].lower() if own else "fix: "
    elif mostly(_AREA.match):
        areas = [found["area"] for text in subjects if (found := _AREA.match(text))]
        places = {part for path in paths for part in (*PurePosixPath(path).parts, PurePosixPath(path).stem)}
        area = _commonest([area for area in areas if PurePosixPath(area).name in places and "test" not in area])
        prefix = f"{area}: " if area else ""
    words = subject if subject.startswith("Fix: ") and not prefix else _bare(subject)
    # A first word such as `parse_date` or `HTTPError` keeps its spelling.
    if re.match(r"[A-Za-z][a-z]*:? ", words):
        # A lone first commit often starts with the project's name, which says nothing about the style.
        is_lower = bool(prefix or subjects[1:]) and mostly(lambda text: _bare(text)[:1].islower())
        words = (words[0].lower() if is_lower else words[0].upper()) + words[1:]
    if not words.endswith("..."):
        words = words.rstrip(".") + ("." if mostly(lambda text: text.endswith(".")) else "")
    return prefix + words


def _bare(subject: str) -> str:
    found = _CONVENTIONAL.match(subject) or _ANY_TAG.match(subject) or _AREA.match(subject)
    return subject[found.end() :] if found else subject


def _commonest(words: list[str]) -> str:
    return Counter(words).most_common(1)[0][0] if words else ""


def _wrapped(paragraph: str) -> str:
    """Wrap a paragraph, unless it is a list or code."""
    if re.search(r"(?m)^(\s|[-*`]|\d+\.)", paragraph):
        return paragraph
    return textwrap.fill(paragraph, LONGEST_SUBJECT, break_long_words=False, break_on_hyphens=False)
