"""Find the test command of a Python project whose tests pytest cannot run."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from autofix.config.settings import Commands
from autofix.ecosystems.kit.own_command import MAKEFILES, DeclaredCommand, configured_command, make_target
from autofix.ecosystems.python.manifests import Manifests, strings
from autofix.ecosystems.python.pytest_config import PytestConfig
from autofix.ecosystems.python.tox import with_default_arguments
from autofix.host.tree import Tree

_SCRIPTS = ("runtests.py", "run_tests.py", "tests/runtests.py", "tests/run_tests.py", "test/runtests.py")
_PYTEST = re.compile(r"\bpy\.?test\b")
_MAY_NAME_PYTEST = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|tox\.(ini|toml)|noxfile\.py|hatch\.toml|Pipfile|[Jj]ustfile|.*requirements.*\.txt"
)
# These are Django's own test runner, and those that only report its results in another form.
_PLAIN_RUNNER = r"(django\.test\.runner\.DiscoverRunner|xmlrunner\.|teamcity\.)"
_CUSTOM_RUNNER = re.compile(rf"""(?m)^[^#\n]{{0,200}}\bTEST_RUNNER["']?[ \]]{{0,3}}[=:] *+(?!["']{_PLAIN_RUNNER})""")
_COLLECTABLE = re.compile(r"(?m)^(async )?def test|^class Test|^class \w+\(.*Test")


def find_own_command(
    base: Tree, root: str, commands: Commands, config: PytestConfig, *, calls_pytest: bool
) -> DeclaredCommand | None:
    """Return the command to run as it is, or None if pytest can do the work, which tells more."""
    manifests = Manifests(base, root)
    if configured := configured_command(manifests.root, commands):
        if _django_arguments(configured.argv) is not None and _custom_runner(base, manifests, [configured.argv]):
            return configured
        scripts = [word for word in configured.argv if word.endswith((".py", ".sh")) and word in manifests]
        behind = any(_PYTEST.search(manifests.text(it)) for it in scripts) if scripts else _uses_pytest(manifests)
        return None if calls_pytest or behind else configured
    script = _test_script(manifests)
    if django := _django_command(base, manifests, config, script):
        return django
    if not (declared := command_without_pytest(base, root)):
        return None
    if script and "settings.configure(" in manifests.text(script) and not config.django_settings:
        return declared  # only the script has Django's settings
    tests = (it for it in manifests.files if re.fullmatch(r"(test_.*|.*_test|tests)\.py", posixpath.basename(it)))
    return None if any(_COLLECTABLE.search(manifests.text(name)) for name in tests) else declared


def command_without_pytest(base: Tree, root: str) -> DeclaredCommand | None:
    """Return the test command that a project declares, unless it uses pytest."""
    manifests = Manifests(base, root)
    script = _test_script(manifests)
    if _uses_pytest(manifests) or _PYTEST.search(manifests.text(script or "Makefile")):
        return None
    declared = DeclaredCommand(("python", script), manifests.path(script)) if script else _tox_command(manifests)
    return declared or make_target(base, root)


def _test_script(manifests: Manifests) -> str | None:
    return next((name for name in _SCRIPTS if name in manifests), None)


def _django_command(
    base: Tree, manifests: Manifests, config: PytestConfig, script: str | None
) -> DeclaredCommand | None:
    """Return Django's test command if it uses a runner of the project's choice, which pytest would pass over."""
    calls = config.calls.commands
    given = next((it for it in map(_django_arguments, calls) if it is not None), None)
    is_by_script = script and any(script in call for call in calls)
    is_django = config.django_settings or config.manage_script or "django" in manifests.text(script or "manage.py")
    if given is None and not (is_django and (is_by_script or not _uses_pytest(manifests))):
        return None
    if not (file := _custom_runner(base, manifests, calls)):
        return None
    if script and given is None:
        return DeclaredCommand(("python", script), manifests.path(script))
    manage = config.manage_script
    if given is None:  # Django looks for tests in the working folder, unless it is given another
        given = list(filter(None, [posixpath.dirname(manage or "")]))
    if config.calls.django_settings and not config.django_settings:  # or else the environment names them
        given.append(f"--settings={config.calls.django_settings}")
    program = ("python", manage) if manage else ("python", "-m", "django")
    return DeclaredCommand((*program, "test", *given), manifests.path(manage) if manage else file)


def _django_arguments(words: Sequence[str]) -> list[str] | None:
    """Return the arguments of a call of Django's `test`, but for the settings and those that only CI can fill in."""
    for place, (program, command) in enumerate(pairwise(words)):
        if command == "test" and posixpath.basename(program) in ("manage.py", "django-admin", "django"):
            joined = re.sub(
                r"(?<!\S)(--settings|--testrunner|-[\w-]{1,40}(?= [$<{])) ", r"\1=", " ".join(words[place + 2 :])
            )
            return [word for word in joined.split() if not re.search(r"[$<{]|^--(settings=|failfast$)", word)]
    return None


def _custom_runner(base: Tree, manifests: Manifests, calls: Sequence[Sequence[str]]) -> str | None:
    """Return the file that gives Django another test runner than its own."""
    if any(re.search(rf"--testrunner[ =](?!{_PLAIN_RUNNER})", " ".join(call)) for call in calls):
        return manifests.path("manage.py")
    for path in base.store.mentioning(base.id, ["TEST_RUNNER"]):
        name = posixpath.relpath(path, manifests.root)
        is_ours = name.endswith(".py") and not re.match(r"(\.\.|examples?|demo|docs)/", name)
        if is_ours and _CUSTOM_RUNNER.search(base.text(path)):
            return path
    return None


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
