"""Find the project that a change is about."""

import posixpath
from collections.abc import Sequence
from pathlib import PurePosixPath

from autofix.config.settings import Settings
from autofix.contracts.errors import InputError
from autofix.ecosystems import ECOSYSTEMS
from autofix.ecosystems.base import Project
from autofix.ecosystems.tree import Tree


def find_project(base: Tree, settings: Settings, changed: Sequence[str] = ()) -> Project:
    """The configured project, else the nearest one that holds all the changed files."""
    framework = settings.project.framework
    if framework != "auto" and framework not in ECOSYSTEMS:
        choices = ", ".join(["auto", *ECOSYSTEMS])
        raise InputError("invalid_config", f"project.framework cannot be {framework!r}. Choose from: {choices}.")
    detectors = [ECOSYSTEMS[framework]] if framework != "auto" else list(ECOSYSTEMS.values())
    common = PurePosixPath(posixpath.commonpath([posixpath.dirname(path) for path in changed]) if changed else ".")
    folders = [settings.project.root] if settings.project.root else map(str, (common, *common.parents))
    for folder in folders:
        for detect in detectors:
            if project := detect(base, folder, settings):
                return project
    raise InputError(
        "no_test_runner",
        "Found no project with a test runner here. Name its folder or its test command in .autofix.yml.",
    )
