"""The supported forges. To add one, write a module that sets `FORGE`, and add the module's name to `ForgeKind`."""

import os
from importlib import import_module
from typing import get_args

from autofix.contracts.errors import InputError
from autofix.contracts.forges import ForgeKind
from autofix.forges.base import Forge, Pipeline

# The names are in contracts/ so that the settings, which cannot import a forge, are checked against the same list.
FORGES: dict[ForgeKind, type[Forge]] = {
    kind: import_module(f"autofix.forges.{kind}").FORGE for kind in get_args(ForgeKind)
}


def current_pipeline() -> Pipeline:
    """Return the CI service in which this process runs."""
    pipelines = [forge.profile.pipeline for forge in FORGES.values() if forge.profile.pipeline]
    if found := next((pipeline for pipeline in pipelines if os.environ.get(pipeline.variable)), None):
        return found
    names = " or ".join(pipeline.name for pipeline in pipelines)
    raise InputError("no_pipeline", f"This command runs only in {names}. Elsewhere, use `autofix verify --base`.")
