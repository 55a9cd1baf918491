"""The Python member of the ecosystem seam."""

import sys
from collections.abc import Sequence
from pathlib import Path

from uv import find_uv_bin

from autofix.config.settings import Settings
from autofix.contracts.runs import CheckReport, TestReport
from autofix.ecosystems.base import Role, TestRequest
from autofix.ecosystems.python.layout import Layout
from autofix.ecosystems.python.manifests import Manifests, strings
from autofix.ecosystems.python.pytest_config import PytestConfig
from autofix.ecosystems.python.runner import Runner
from autofix.ecosystems.site import Site
from autofix.ecosystems.tree import Tree

_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", *_REQUIREMENTS)


class PythonProject:
    name = "python"
    litter: tuple[str, ...] = (
        *("__pycache__/", "*.pyc", "*.egg-info/", ".eggs/", ".venv/", ".tox/", ".nox/", ".hypothesis/"),
        *(".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".coverage", ".coverage.*", "coverage.xml", "htmlcov/"),
    )

    def __init__(self, base: Tree, root: str, settings: Settings) -> None:
        self.root = root
        self._settings = settings
        self._manifests = Manifests(base, root)
        self._config = PytestConfig(self._manifests)
        self._layout = Layout(self._manifests, self._config)
        self._runner = Runner(self._config, self._layout, settings.commands_for(self.name))

    @property
    def exists(self) -> bool:
        return any(name in self._manifests for name in _MARKERS) or (self.root == "." and self._layout.has_tests)

    def describe(self) -> dict[str, str]:
        return {"runner": "pytest"}

    def role(self, path: str) -> Role:
        return self._layout.role(path)

    def test_part(self, path: str, before: bytes | None, after: bytes | None) -> bytes | None:
        return None

    def environment_inputs(self, tree: Tree) -> list[str]:
        return [self._manifests.path(name) for name in _MARKERS]

    def dependencies(self, tree: Tree) -> object:
        manifests = Manifests(tree, self.root)
        return [manifests.pyproject("project").get("dependencies"), *map(manifests.text, _REQUIREMENTS)]

    def set_up(self, site: Site) -> None:
        uv, venv, manifests = find_uv_bin(), site.env_dir / "venv", self._manifests
        python = Path(sys.executable).resolve()
        environment = site.environment
        environment.readable += [uv, sys.base_prefix]
        environment.path.append(str(venv / "bin"))
        environment.variables |= {"VIRTUAL_ENV": str(venv), "PYTHONDONTWRITEBYTECODE": "1"}
        environment.test_command = ["python", "-m", "pytest"]
        env = {"UV_CACHE_DIR": f"{site.downloads}/uv", "UV_LINK_MODE": "copy", "UV_SYSTEM_CERTS": "1"}
        site.require(site.run([uv, "venv", "--python", python, venv], env=env), "Check the Python installation.")
        extras = manifests.pyproject("project", "optional-dependencies")
        wanted = [
            "pytest",
            *self._settings.extra_requirements,
            *strings(manifests.pyproject("project").get("dependencies")),
        ]
        wanted += [line for name in ("test", "tests", "testing") for line in strings(extras.get(name))]
        wanted += [f"-r{name}" for name in _REQUIREMENTS if name in manifests] + ["-e."] * manifests.is_package
        site.require(site.run([uv, "pip", "install", *wanted], env=env, credentials=True), "Check the requirements.")
        roots = "".join(f"{site.root / folder}\n" for folder in self._layout.import_roots)
        (next(venv.glob("lib/*/site-packages")) / "autofix-tree.pth").write_text(roots)
        site.run(["pytest", "--version", "--version"], env={"PYTHONDONTWRITEBYTECODE": ""}, cwd=site.temp)

    def run_tests(self, site: Site, request: TestRequest) -> TestReport:
        return self._runner.run(site, request)

    def run_checks(self, site: Site, changed: Sequence[str]) -> list[CheckReport]:
        return []

    def format(self, site: Site, paths: Sequence[str]) -> None:
        return None
