"""Support Python projects, with environments built by uv and tests run by pytest."""

import posixpath
import re

from autofix.config.settings import Settings
from autofix.ecosystems.base import Ecosystem, LocalPackage, Project
from autofix.ecosystems.python.declarations import Declarations
from autofix.ecosystems.python.manifests import Manifests
from autofix.ecosystems.python.project import PythonProject
from autofix.ecosystems.python.requirements import name_of
from autofix.host.tree import Tree

_PYTHON_PATH = re.compile(r"""(?:^(?:-e|--editable)?[ =]*'?(?:file:)?|@ *(?:file:|\{root:uri\}/)?)(\.[^\[;#']*)""")


def detect(base: Tree, root: str, settings: Settings) -> Project | None:
    project = PythonProject(base, root, settings)
    return project if project.exists() else None


def _read_package(tree: Tree, manifest: str) -> LocalPackage:
    manifests = Manifests(tree, posixpath.dirname(manifest) or ".")
    declared = Declarations(manifests)
    lines = [declared.direct.get(name_of(line) or "", line) for line in declared.everything]
    paths = [found[1].strip() for line in lines if (found := _PYTHON_PATH.search(line))]
    workspace = posixpath.dirname(manifests.path(manifests.workspaces[0])) or "." if manifests.workspaces else None
    has_doctests = "--doctest-" in tree.text(manifest)
    return LocalPackage("python", manifest, needs_paths=paths, workspace=workspace, declares_tests=has_doctests)


ECOSYSTEM = Ecosystem(
    "autofix.ecosystems.python:detect",
    manifests=r"pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|manage\.py",
    source_suffixes=(".py", ".pyi", ".pyx"),
    package_readers=dict.fromkeys(
        ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements.txt"), _read_package
    ),
    login_files=(".netrc", ".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml"),
    login_variables=r"UV_INDEX_\w{1,99}_(USERNAME|PASSWORD)=|(PIP|UV)_(EXTRA_|DEFAULT_)?INDEX(_URL)?=[^@]*@",
    needs_manifest=False,
)
