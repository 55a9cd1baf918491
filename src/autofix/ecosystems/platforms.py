"""Tell from a bug report's title that the bug shows only on another runtime or system."""

import re
import sys
from collections.abc import Mapping

_RUNTIME = re.compile(
    r"(?i)\b(?:(?P<name>py(?:thon)?|node(?:\.?js)?) ?v?(?P<number>[23](?:\.\d\d?)?|\d\d)|[oi]n (?P<bare>3\.\d\d?))\b"
)
_SYSTEM = re.compile(r"\b(?:Windows|(?i:on windows|win32|macos|linux|pypy|safari|firefox))\b")
_THIS_SYSTEM = "macos" if sys.platform == "darwin" else sys.platform


def untried_platform(title: str, versions: Mapping[str, str]) -> str | None:
    """Return the runtime or system that the title names, unless it is this system or among these versions."""
    for found in _RUNTIME.finditer(title):
        name, number = (found["name"] or "python").lower(), found["number"] or found["bare"]
        used = versions.get("node" if name.startswith("node") else "python", "").removeprefix("v")
        if used and not f"{used}.".startswith(f"{number}."):
            return f"Python {number}" if found["bare"] else found[0]
    systems = (found[0].removeprefix("on ") for found in _SYSTEM.finditer(title))
    return next((name for name in systems if name.lower() != _THIS_SYSTEM), None)
