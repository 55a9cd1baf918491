"""Find the repository's notes that bear on a task. They are its own text, so a prompt shows them as data."""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from autofix.host.tree import Tree

FOLDER, INDEX = ".autofix/knowledge", "index.md"
MOST_NOTES = 3
_GUIDES = ("AGENTS.md", "CLAUDE.md")
MOST_FILES, LARGEST_FILE = 500, 1024 * 1024

# The other Markdown files under .autopilot/ are the state of its runs.
_HOLDS_NOTES = re.compile(
    r"\.autofix/knowledge/.+\.md|\.autopilot/(knowledge/.+|domains/.+|index|decisions|patterns)\.md"
)
_HEADING = re.compile(r"(#{1,3}) +(?:\[[\d-]+\] *)?(.*)")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_TAGS = re.compile(r"(?im)^\W{0,6}tags\W{0,3}:(.*)")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|[A-Z]{3,}(?![a-z])|[^\W\d\x00-\x7f\u2e80-\ud7ff]{3,}")
_UNSPACED_PAIR = re.compile(r"(?=([\u3040-\ud7af]{2}))")
_TELL_NOTHING = """
    about after again all also always and any are back because been before between both bug but call can code could
    did does down each error even expected fail file fix for from function get give had has have here how instead
    into issue its just last lib line make may more most must never new none not note now off one only other our out
    over per return same should some src still such tags test than that the their them then there these they this
    too traceback use value very via was way were what when where which while who why will with without work would
    wrong yet you
"""


@dataclass(frozen=True)
class Note:
    path: str
    title: str
    text: str
    listed_as: str = ""
    """What an index file says about the note."""

    @cached_property
    def keywords(self) -> set[str]:
        return words(" ".join([self.title, self.listed_as, *_TAGS.findall(self.text)]))


def notes_in(tree: Tree) -> list[Note]:
    paths = [path for path in tree.entries if _HOLDS_NOTES.fullmatch(path) and tree.entries[path].mode[:3] == "100"]
    if not (paths := paths[:MOST_FILES]):
        return []
    sizes = tree.store.sizes(tree.entries[path].oid for path in paths)
    texts = {path: tree.text(path) for path, size in zip(paths, sizes, strict=True) if size <= LARGEST_FILE}
    index = [line for path in texts if path.endswith(f"/{INDEX}") for line in texts[path].splitlines()]
    entries = dict(filter(None, map(_entry, index)))
    note_files = (path for path in texts if not path.endswith(f"/{INDEX}"))
    sections = ((path, title, text) for path in note_files for title, text in _sections(texts[path]))
    return [Note(path, title, text, entries.get(title.casefold(), "")) for path, title, text in sections]


def guides_for_agents(tree: Tree, project_root: str) -> list[Note]:
    """Return the repository's own instructions for agents. The switches that keep an agent's hooks off drop these."""
    paths = (posixpath.normpath(f"{folder}/{name}") for folder in (".", project_root) for name in _GUIDES)
    texts = {tree.text(path): path for path in paths if path in tree and tree.entries[path].mode[:3] == "100"}
    return [Note(path, path, text.strip()) for text, path in texts.items() if text.strip() not in ("", "@AGENTS.md")]


def relevant(notes: Sequence[Note], task: str) -> list[Note]:
    """Return the notes that share one word in title or tags, or three in the text. Rare words count most."""
    wanted = words(task)
    shared = [(words(note.text) | note.keywords) & wanted for note in notes]
    frequency = Counter(word for each in shared for word in each)
    scored = []
    for note, common in zip(notes, shared, strict=True):
        if common & note.keywords or len(common) >= 3:
            weights = (math.log(1 + len(notes) / frequency[w]) * (4 if w in note.keywords else 1) for w in common)
            scored.append((math.fsum(weights) / math.log(200 + len(note.text)), note))
    return [note for _, note in sorted(scored, key=lambda pair: -pair[0])[:MOST_NOTES]]


def words(text: str) -> set[str]:
    return (set(map(_stem, _WORD.findall(text))) - _STOP_WORDS) | set(_UNSPACED_PAIR.findall(text))


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(ing|ed|es|e|s)$", "", word.casefold())


_STOP_WORDS = set(map(_stem, _TELL_NOTHING.split()))


def _entry(line: str) -> tuple[str, str] | None:
    """Read the title and the tags from lines such as `- [2026-01-31] Title | tags: a, b | patterns.md`."""
    title, *fields = (field.strip() for field in re.sub(r"^\s*[-*] +(\[[\d-]+\] *)?", "", line).split("|"))
    tags = [tag for field in fields for tag in _TAGS.findall(field)]
    return (title.casefold(), " ".join(tags)) if tags else None


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """Split a file into notes at each heading, but for a subheading of a note that has text already."""
    title, level, lines, fence = "", 1, list[str](), ""
    has_text = False
    for line in text.splitlines():
        heading, mark = None if fence else _HEADING.match(line), _FENCE.match(line)
        if heading and not (has_text and 1 < level < len(heading[1])):
            if has_text:
                yield title, "\n".join(lines).strip()
            title, level, lines, has_text = heading[2].strip(), len(heading[1]), [line], False
            continue
        if mark and (not fence or mark[1].startswith(fence)):
            fence = "" if fence else mark[1]
        lines.append(line)
        has_text |= bool(line.strip())
    if has_text:
        yield title, "\n".join(lines).strip()
