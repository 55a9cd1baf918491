"""Read what tox would install for a test run."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from functools import cached_property

from autofix.ecosystems.python.commands import NOT_TESTS, runs_tests
from autofix.ecosystems.python.manifests import Manifests, parse_ini, strings
from autofix.host.parsing import Table, table

_CONDITION = re.compile(r"([\w{}.,!\s-]+):\s+(.+)")
_PYTHON = re.compile(r"(py|pypy|graalpy)\d[\d.]+t?|pypy3?|3\.\d+t?")
_UNRELEASED = re.compile(r"main|master|dev|nightly|upstream|(^|-)pre")
_OLDEST = re.compile(r"min|low|old")
NEEDS_A_SERVER = re.compile(r"postg|psycopg|psql|(?<![a-z])pg|mysql|maria|oracle|mssql|redis")
_SYNONYMS = {"setenv": "set_env", "changedir": "change_dir"}
_EXPANSION_LIMIT = 2000


class Tox:
    """This reads the project's own tox settings or, in a monorepo, the environments above it that test it."""

    def __init__(self, manifests: Manifests) -> None:
        legacy = parse_ini(str(manifests.pyproject("tool", "tox").get("legacy_tox_ini", "")))
        self._toml = manifests.section("tox.toml") or manifests.pyproject("tool", "tox")
        self.file = "tox.ini" if self._toml else next(iter(manifests.upwards("tox.ini")), "tox.ini")
        self._ini = manifests.section(self.file) or legacy or manifests.section("setup.cfg")
        self.folder = posixpath.dirname(self.file)
        """The paths in the settings start from this folder, which is relative to the project's."""
        self._member = posixpath.relpath(manifests.root, manifests.path(self.folder)) if self.folder else None

    @cached_property
    def environments(self) -> list[str]:
        core = table(self._ini, "tox") or table(self._ini, "tox:tox") or self._toml
        lines = strings(core.get("envlist") or core.get("env_list"))
        return _expand_braces(",".join(line.partition("#")[0] for line in lines))

    def usual_environment(self, minor: int) -> str:
        """Return the environment that runs the tests on Python 3.`minor`. Of a matrix, that is the last plain one."""
        names = self._test_environments(minor)
        names = [name for name in names if not NEEDS_A_SERVER.search(name)] or names
        return ([name for name in names if not _OLDEST.search(name)] or [f"py3{minor}"])[-1]

    def other_environments(self, minor: int) -> list[str]:
        """List the environments that run the tests on this Python with other packages."""

        def installs(name: str) -> tuple[str, ...]:
            return tuple(
                line for key in ("deps", "extras", "dependency_groups") for line in self.values(key, name, minor)
            )

        distinct = {installs(name): name for name in self._test_environments(minor)}
        distinct.pop(installs(self.usual_environment(minor)), None)
        return list(distinct.values())

    def values(self, key: str, environment: str, minor: int) -> list[str]:
        """Return a setting of an environment, without the lines that only running tox would complete."""
        if self._member and not self._runs_tests(environment, minor):
            return []
        return [line for line in self._setting(key, environment, minor) if "{" not in line]

    def test_commands(self, environment: str, minor: int) -> list[list[str]]:
        lines = self._setting("commands", environment, minor)
        commands = [with_default_arguments(line).split() for line in lines]
        return [words for words in commands if runs_tests(words)]

    @property
    def all_dependencies(self) -> list[str]:
        sections = [*self._ini.values(), table(self._toml, "env_run_base"), *table(self._toml, "env").values()]
        lines = [line for section in sections for _, line in self._lines(table(section), "deps")]
        return [] if self._member else [line for line in lines if "{" not in line]

    def _test_environments(self, minor: int) -> list[str]:
        def pythons(name: str) -> set[str]:
            return set(filter(_PYTHON.fullmatch, name.split("-")))

        own = [name for name in self.environments if pythons(name) & _factors_of(minor)]
        names = [
            name
            for name in own or [name for name in self.environments if not pythons(name)]
            if not NOT_TESTS.search(name) and not _UNRELEASED.search(name.replace(self._member or "\0", ""))
        ]
        # A command that is not known here may run the tests too, but only where the name has a Python.
        names = [name for name in names if self._runs_tests(name, minor)] or (names if own and not self._member else [])
        released = [name for name in names if "://" not in " ".join(self.values("deps", name, minor))]
        return released or names

    def _runs_tests(self, environment: str, minor: int) -> bool:
        commands = self.test_commands(environment, minor)
        if not self._member:
            return bool(commands)
        places = [*self._setting("changedir", environment, minor), *(word for words in commands for word in words)]
        return bool(commands) and any(f"{posixpath.normpath(it)}/".startswith(f"{self._member}/") for it in places)

    def _setting(self, key: str, environment: str, minor: int) -> list[str]:
        factors = {*_factors_of(minor), "py", "py3", "linux", *environment.split("-")}
        sections = [self._sections.get(environment, {}), table(self._ini, "testenv"), table(self._toml, "env_run_base")]
        for section in sections:
            for name in (key, _SYNONYMS.get(key, key)):
                if name in section:
                    return [line for condition, line in self._lines(section, name) if _holds(condition, factors)]
        return []

    @cached_property
    def _sections(self) -> dict[str, Table]:
        named = {name.removeprefix("testenv:"): it for name, it in self._ini.items() if name.startswith("testenv:")}
        named |= table(self._toml, "env")
        return {name: table(section) for pattern, section in named.items() for name in _expand_braces(pattern)}

    def _lines(self, section: Table, key: str, depth: int = 0) -> Iterator[tuple[str, str]]:
        for line in _as_lines(section.get(key)):
            conditional = _CONDITION.fullmatch(line)
            condition, line = conditional.groups() if conditional else ("", line)
            line = re.sub(r"\{(toxinidir|tox_root)\}", ".", line.replace("{/}", "/"))
            if (other := re.fullmatch(r"\{\[(.+)\](\w+)\}", line)) and depth < 3:
                inner = self._lines(table(self._ini, other[1]), other[2], depth + 1)
                yield from ((own or condition, text) for own, text in inner)
            else:
                yield condition, line


def with_default_arguments(command: str) -> str:
    """Fill in `{posargs}` as tox does when it is given no arguments."""
    return re.sub(r"\{posargs:?([^{}]*)\}", r"\1", command)


def _as_lines(value: object) -> list[str]:
    """Return a setting as tox.ini would have it. In TOML, a command is a list and the variables are a table."""
    if variables := table(value):
        return [f"{name}={text}" for name, text in variables.items() if isinstance(text, str)]
    commands = [shlex.join(strings(it)) for it in value if isinstance(it, list)] if isinstance(value, list) else []
    return strings(value) + commands


def _factors_of(minor: int) -> set[str]:
    return {f"py3{minor}", f"3.{minor}", f"py3.{minor}"}


def _holds(condition: str, factors: set[str]) -> bool:
    return not condition or any(
        all((factor.lstrip("!") in factors) != factor.startswith("!") for factor in alternative.split("-"))
        for alternative in _expand_braces(condition)
    )


def _expand_braces(text: str) -> list[str]:
    """Expand tox's braces: `py{38,39}-a, lint` becomes py38-a, py39-a and lint."""
    pending = re.findall(r"(?:[^,{}]|\{[^{}]*\})+", re.sub(r"\s", "", text))[::-1]
    names: list[str] = []
    while pending and len(names) < _EXPANSION_LIMIT:
        name = pending.pop()
        if group := re.search(r"\{([^{}]*)\}", name):
            span = re.fullmatch(r"(\d{1,3})-(\d{1,3})", group[1])
            choices = [str(n) for n in range(int(span[1]), int(span[2]) + 1)] if span else group[1].split(",")
            pending += [name[: group.start()] + choice + name[group.end() :] for choice in reversed(choices)]
        else:
            names.append(name)
    return names
