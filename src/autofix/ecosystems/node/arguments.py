"""Read and rewrite the arguments that a script gives to a test runner or a linter."""

import glob
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from autofix.ecosystems.node.scripts import Glob

_SWITCHES = re.compile(
    r"--(no-.*|runInBand|verbose|silent|colors?|forceExit|detectOpenHandles|passWithNoTests|logHeapUsage|expand"
    r"|typecheck(\.\w+)?|globals|dom|serial|only|todo)|-[isv]"
)
# Jest gives these every word up to the next option.
_LIST_OPTIONS = re.compile(
    r"--(\w*[pP]rojects|roots|\w+Patterns|testMatch|testRegex|setupFiles\w*|modulePaths|reporters|coverageReporters)"
)
_VITEST_OPTIONS = re.compile(r"--(mode|project|dir|root|config|environment|exclude|testNamePattern)|-[rct]")


def expand(words: Iterable[str], folder: Path) -> tuple[str, ...]:
    """Expand globs as a shell would, keeping a pattern that matches nothing."""
    matches = ((word, sorted(glob.glob(word, root_dir=folder)) if isinstance(word, Glob) else []) for word in words)  # noqa: PTH207
    return tuple(name for word, names in matches for name in names or [word])


def without_flags(words: Sequence[str], switches: str, options: str = "(?!)") -> list[str]:
    """Drop the flags that these patterns match. An option takes its values with it."""
    kept, pending = [], list(words)
    while pending:
        word = pending.pop(0)
        name, equals, _ = word.partition("=")
        value = r"[^-].*" if re.fullmatch(options, name) else r"\d+|true|false"
        if not re.fullmatch(f"{switches}|{options}", name):
            kept.append(word)
        elif not equals and pending and re.fullmatch(value, pending[0]):
            pending.pop(0)
            while pending and _LIST_OPTIONS.fullmatch(name) and re.fullmatch(value, pending[0]):
                pending.pop(0)
    return kept


def without_vitest_command(words: Sequence[str]) -> list[str]:
    """Drop the word that says whether Vitest watches. An option's value, as in `--mode dev`, is not that word."""
    for index, (before, word) in enumerate(zip(("", *words), words, strict=False)):
        if word in ("run", "watch", "dev") and not _VITEST_OPTIONS.fullmatch(before):
            return [*words[:index], *words[index + 1 :]]
    return list(words)


def split_filters(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Split the arguments of Jest, Vitest, AVA or Bun into the options and the words that choose test files."""
    options: list[str] = []
    filters: list[str] = []
    flag = ""
    for word in words:
        is_option = word.startswith("-")
        (options if is_option or flag else filters).append(word)
        if is_option:
            flag = "" if "=" in word or _SWITCHES.fullmatch(word) else word
        elif not _LIST_OPTIONS.fullmatch(flag):
            flag = ""
    return options, filters
