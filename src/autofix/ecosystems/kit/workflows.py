"""Find a repository's workflow files for GitHub Actions."""

import re

from autofix.host.tree import Tree

_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")


def workflow_files(tree: Tree) -> list[str]:
    return list(filter(_WORKFLOW.fullmatch, tree.under(".github")))
