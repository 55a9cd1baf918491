"""Recognise the files that are written for people, which no program loads."""

import re

# In lower case, names such as `history.txt` or `authors` may well be data or scripts.
_PROSE = re.compile(
    r"(?i:\.(md|rst|adoc))$"
    r"|(^|/)((?i:changelog|changes|readme|licen[cs]e)|HISTORY|NEWS|AUTHORS|CONTRIBUTORS|LICEN[CS]E-\w+)(?i:\.txt)?$"
)


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))
