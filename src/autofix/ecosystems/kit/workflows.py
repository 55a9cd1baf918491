"""Find a repository's workflow files for GitHub Actions."""

import re
from collections.abc import Iterable

_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")


def workflow_files(paths: Iterable[str]) -> list[str]:
    return list(filter(_WORKFLOW.fullmatch, paths))
