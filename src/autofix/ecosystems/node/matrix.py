"""Find the other Node.js that a project is tested with."""

import re
from datetime import datetime

from autofix.ecosystems.kit.workflows import workflow_files
from autofix.ecosystems.node.toolchain import NEWEST_LTS, OLDEST_MAJOR
from autofix.ecosystems.node.versions import oldest_version
from autofix.host.tools import reported_version
from autofix.host.tree import Tree

# The key's value, and the rows of a list below it.
_NODE_VERSIONS = re.compile(r"\bnode(?:[-_]?versions?)?:(.{0,200}(?:\n[ \t]*- [^:\n]{1,20}$){0,20})", re.M)
_CELL = "Node.js "


def other_cells(base: Tree, made: datetime) -> list[str]:
    """Name the newest Node.js that CI tests with, or else an older one that the base pins or had in its day."""
    texts = (base.text(path) for path in workflow_files(base.under(".github")))
    listed = " ".join(value for text in texts for value in _NODE_VERSIONS.findall(text))
    majors = [int(it) for it in re.findall(r"(?<![\d.])\d\d\b", listed)]
    of_its_day = min(2 * (made.year - 2014), NEWEST_LTS)  # the LTS when that year began, such as 16 in 2022
    majors += [of_its_day] if re.search(r"lts/\*|latest|current", listed) else []
    users = oldest_version(str(reported_version("node", "--version")))[0]
    pinned = oldest_version(base.text(".nvmrc") or base.text(".node-version"))[0]
    major = max(*majors or [min(pinned or of_its_day, users)], OLDEST_MAJOR)
    return [] if major == users else [f"{_CELL}{major}"]


def major_of(cell: str | None) -> int | None:
    """Return the major version of Node.js that a cell stands for."""
    return int(cell.removeprefix(_CELL)) if cell and cell.startswith(_CELL) else None
