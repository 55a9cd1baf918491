"""List the languages, and join what they declare.

A node does not know its grammar, so code that reads a tree uses the node kinds and patterns of all languages at once.
"""

import re
from collections.abc import Iterable
from importlib import import_module
from pathlib import PurePosixPath

from autofix.languages.base import COMMON_KINDS, Construct, Language

_MODULES = ("python", "javascript", "go", "rust", "java", "kotlin", "dart", "json")
LANGUAGES: list[Language] = [import_module(f"autofix.languages.{name}").LANGUAGE for name in _MODULES]
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.grammars}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix)


def kinds_of(*constructs: Construct) -> set[str]:
    """Return the node kinds that stand for these constructs in any language."""
    tables = [COMMON_KINDS, *(language.kinds for language in LANGUAGES)]
    return {kind for table in tables for it in constructs for kind in table.get(it, "").split()}


def any_of(patterns: Iterable[str], flags: int = 0) -> re.Pattern[str]:
    """Compile a pattern that matches what any of these does, ignoring the empty ones."""
    return re.compile("|".join(filter(None, patterns)), flags)


def import_name_of(path: str) -> str:
    """Return a word that every importer of the file contains, or "" if there is none."""
    language = language_of(path)
    return language.import_name(PurePosixPath(path)) if language else ""
