"""Find the other Node.js that a project's CI tests with."""

import re

from autofix.ecosystems.kit.workflows import workflow_files
from autofix.ecosystems.node.toolchain import NEWEST_LTS, OLDEST_MAJOR
from autofix.ecosystems.node.versions import oldest_version
from autofix.host.tools import reported_version
from autofix.host.tree import Tree

# The key's value, and the rows of a list below it.
_NODE_VERSIONS = re.compile(r"\bnode(?:[-_]?versions?)?:(.{0,200}(?:\n[ \t]*- [^:\n]{1,20}$){0,20})", re.M)


def other_cells(base: Tree) -> dict[str, int]:
    """Map each other cell's name to its major version. Only the newest counts, and only if the user has another."""
    texts = (base.text(path) for path in workflow_files(base.under(".github")))
    listed = " ".join(value for text in texts for value in _NODE_VERSIONS.findall(text))
    majors = [int(it) for it in re.findall(r"(?<![\d.])\d\d\b", listed)]
    majors += [NEWEST_LTS] if re.search(r"lts/\*|latest|current", listed) else []
    major = max(*majors, OLDEST_MAJOR) if majors else None
    is_the_users = major == oldest_version(str(reported_version("node", "--version")))[0]
    return {f"Node.js {major}": major} if major and not is_the_users else {}
