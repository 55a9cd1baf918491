"""Read version numbers and ranges as npm writes them."""

import re


def oldest_version(versions: str) -> tuple[int, int]:
    """Return the lowest major and minor version that a range such as `^20.19 || >=22` allows."""
    found = (re.match(r"[\s>=^~v]*(\d+)(?:\.(\d+))?", choice) for choice in versions.split("||"))
    return min((int(it[1]), int(it[2] or 0)) if it else (0, 0) for it in found)
