"""Find the peer dependencies that a project does not list for development, and that its CI adds before the tests."""

import re

from autofix.ecosystems.kit.workflows import workflow_files
from autofix.ecosystems.node.packages import NodePackage

_ADDS = re.compile(r"\b(?:yarn add|pnpm add|npm (?:install|i|add)) ([^\n&|;#]{1,500})")
_REQUIREMENT = re.compile(r"(@?[\w./-]+)(?:@([\w.^~-]+))?")


def workflows(package: NodePackage) -> list[str]:
    """List the CI files that may add a peer. For most packages there is none to add."""
    return workflow_files(package.tree.under(".github")) if _unlisted(package) else []


def added_by_ci(package: NodePackage) -> list[str]:
    """Return them as `--with` takes them. Where CI names no plain version, the package's own range holds."""
    unlisted, found = _unlisted(package), dict[str, str]()
    for path in workflows(package):
        for word in " ".join(_ADDS.findall(package.tree.text(path))).split():
            if (wanted := _REQUIREMENT.match(word.strip("\"'"))) and wanted[1] in unlisted:
                found.setdefault(wanted[1], wanted[2] or unlisted[wanted[1]])
    return [f"{name}@{version}" for name, version in found.items()]


def _unlisted(package: NodePackage) -> dict[str, str]:
    if package.workspace != package or package.members:  # any other member may supply them
        return {}
    listed = {*package.table("dependencies"), *package.table("devDependencies")}
    return {name: version for name, version in package.table("peerDependencies").items() if name not in listed}
