"""Python projects: environments built with uv, and tests run by pytest."""

from autofix.config.settings import Settings
from autofix.ecosystems.base import Project
from autofix.ecosystems.python.project import PythonProject
from autofix.host.tree import Tree


def detect(base: Tree, root: str, settings: Settings) -> Project | None:
    project = PythonProject(base, root, settings)
    return project if project.exists else None
