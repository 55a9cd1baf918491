"""Find the test command of a Python project whose tests pytest cannot run."""

import posixpath
import re
import shlex
from contextlib import suppress

from autofix.config.settings import Commands
from autofix.ecosystems.kit.own_command import MAKEFILES, DeclaredCommand, configured_command, make_target
from autofix.ecosystems.python.manifests import Manifests, strings
from autofix.ecosystems.python.tox import with_default_arguments
from autofix.host.tree import Tree

_SCRIPTS = ("runtests.py", "run_tests.py", "tests/runtests.py", "tests/run_tests.py", "test/runtests.py")
_PYTEST = re.compile(r"\bpy\.?test\b")
_MAY_NAME_PYTEST = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|tox\.(ini|toml)|noxfile\.py|hatch\.toml|Pipfile|[Jj]ustfile|.*requirements.*\.txt"
)
_COLLECTABLE = re.compile(r"(?m)^(async )?def test|^class Test|^class \w+\(.*Test")


def find_own_command(
    base: Tree, root: str, commands: Commands, *, calls_pytest: bool, has_django_settings: bool
) -> DeclaredCommand | None:
    """Return the command to run as it is, or None if pytest can do the work, which tells more."""
    manifests = Manifests(base, root)
    if configured := configured_command(manifests.root, commands):
        scripts = [word for word in configured.argv if word.endswith((".py", ".sh")) and word in manifests]
        behind = any(_PYTEST.search(manifests.text(it)) for it in scripts) if scripts else _uses_pytest(manifests)
        return None if calls_pytest or behind else configured
    script = next((name for name in _SCRIPTS if name in manifests), None)
    declared = DeclaredCommand(("python", script), manifests.path(script)) if script else _tox_command(manifests)
    declared = declared or make_target(base, root)
    if not declared or _uses_pytest(manifests) or _PYTEST.search(manifests.text(script or "Makefile")):
        return None
    if script and "settings.configure(" in manifests.text(script) and not has_django_settings:
        return declared  # only the script has Django's settings
    tests = (it for it in manifests.files if re.fullmatch(r"(test_.*|.*_test|tests)\.py", posixpath.basename(it)))
    return None if any(_COLLECTABLE.search(manifests.text(name)) for name in tests) else declared


def _uses_pytest(manifests: Manifests) -> bool:
    if any(posixpath.basename(name) in ("conftest.py", "pytest.ini", "pytest.toml") for name in manifests.files):
        return True
    named = (name for name in manifests.files if _MAY_NAME_PYTEST.fullmatch(name) or name in MAKEFILES)
    return any(_PYTEST.search(manifests.text(name)) for name in named)


def _tox_command(manifests: Manifests) -> DeclaredCommand | None:
    """Return the command of tox's plain test environment. tox itself would install again, which needs the network."""
    for line in strings(manifests.section("tox.ini", "testenv").get("commands")):
        line = with_default_arguments(line.replace("{envpython}", "python").replace("{toxinidir}", "."))
        if "test" in line and "{" not in line:
            with suppress(ValueError):
                return DeclaredCommand(tuple(shlex.split(line)), manifests.path("tox.ini"))
    return None
