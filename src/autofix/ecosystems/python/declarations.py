"""Collect every dependency that a project declares, in whichever file."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from packaging.utils import canonicalize_name

from autofix.ecosystems.python.ci import Call, ci_of
from autofix.ecosystems.python.commands import ALL, DEFAULT, GROUP, installed_by
from autofix.ecosystems.python.locks import LockFile, read_lock
from autofix.ecosystems.python.manifests import Manifests, strings
from autofix.ecosystems.python.requirements import (
    direct_reference,
    expand,
    from_table,
    name_of,
    own_extras,
    requirement_files,
)
from autofix.ecosystems.python.scripts import nox_sessions, setup_arguments
from autofix.ecosystems.python.tox import Tox
from autofix.host.parsing import Table, table, tables

# CI installs these to get going, which the tests do not need.
_MANAGERS = ("uv", "poetry", "pdm", "hatch", "flit", "pipenv", "pipx", "pip-tools")


class Declarations:
    def __init__(self, manifests: Manifests) -> None:
        self.manifests = manifests
        self.tox = Tox(manifests)
        self.ci = ci_of(manifests)
        self.files_read: set[str] = set()

    @cached_property
    def lock(self) -> LockFile:
        return read_lock(self.manifests)

    @cached_property
    def name(self) -> str | None:
        name = next(iter(self.metadata("name")), None)
        return canonicalize_name(name) if name else None

    def metadata(self, *keys: str) -> list[str]:
        """Return the values of a package metadata field, under any of its spellings."""
        manifests = self.manifests
        places = (
            manifests.pyproject("project"),
            manifests.pyproject("tool", "poetry"),
            self._setup,
            *(manifests.section("setup.cfg", name) for name in ("metadata", "options")),
        )
        return [value for place in places for key in keys for value in strings(place.get(key))]

    @cached_property
    def runtime(self) -> list[str]:
        pyproject = self.manifests.pyproject
        poetry = pyproject("tool", "poetry", "dependencies")
        required = {name: entry for name, entry in poetry.items() if not table(entry).get("optional")}
        lines = self.metadata("dependencies", "install_requires") + from_table(required)
        lines += from_table(self.manifests.section("Pipfile", "packages"))
        return self.expand(lines + _included(pyproject("tool", "setuptools", "dynamic", "dependencies")))

    @cached_property
    def extras(self) -> dict[str, list[str]]:
        """Return the requirements of each extra that can be read without running setup.py."""
        pyproject = self.manifests.pyproject
        dynamic = pyproject("tool", "setuptools", "dynamic", "optional-dependencies")
        optional = from_table(pyproject("tool", "poetry", "dependencies"))
        extras = {
            **self.manifests.section("setup.cfg", "options.extras_require"),
            **table(self._setup, "extras_require"),
            **pyproject("project", "optional-dependencies"),
            **{name: _included(table(entry)) for name, entry in dynamic.items()},
            **{
                name: [line for line in optional if name_of(line) in map(name_of, strings(members))]
                for name, members in pyproject("tool", "poetry", "extras").items()
            },
        }
        readable = {name: lines for name, lines in extras.items() if isinstance(name, str) and strings(lines)}
        return {canonicalize_name(name): self.expand(strings(lines)) for name, lines in readable.items()}

    @property
    def extra_names(self) -> set[str]:
        """Return the names of all extras, including those whose content only running setup.py would show."""
        return {*self.extras, *(canonicalize_name(str(name)) for name in table(self._setup, "extras_require"))}

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """Return the development dependencies, by the name of their group."""
        manifests, pyproject = self.manifests, self.manifests.pyproject
        files = dict.fromkeys(["pyproject.toml", *manifests.workspaces])
        standard = [manifests.section(name, "dependency-groups") for name in files]
        named: list[tuple[str, list[str]]] = [
            *((name, _group(groups, name)) for groups in standard for name in groups),
            *((name, strings(lines)) for name, lines in pyproject("tool", "pdm", "dev-dependencies").items()),
            *((name, from_table(table(g, "dependencies"))) for name, g in pyproject("tool", "poetry", "group").items()),
            *((name, _hatch(self._hatch_environments, name)) for name in self._hatch_environments),
            *nox_sessions(manifests.syntax("noxfile.py")).items(),
            ("dev", from_table(pyproject("tool", "poetry", "dev-dependencies"))),
            ("dev", from_table(manifests.section("Pipfile", "dev-packages"))),
            ("dev", strings(pyproject("tool", "uv").get("dev-dependencies"))),
            ("test", self.metadata("tests_require")),
        ]
        groups: dict[str, list[str]] = {}
        for name, lines in named:
            groups.setdefault(canonicalize_name(name), []).extend(self.expand(lines))
        return {name: self._filled_in(lines, groups) for name, lines in groups.items() if lines}

    @cached_property
    def ci_matrix(self) -> dict[str, list[str]]:
        """Return the values of each variable of CI's matrix that an install uses. The last is the usual one."""
        job = self.ci.test_job
        installs = " ".join(word for call in self._ci_calls if installed_by(call.words) for word in call.words)
        return {
            name: released
            for name, values in (job.matrix.items() if job else ())
            if f"<{name}>" in installs and not re.match("(?i)py(thon)?([-_]?v.*)?$|os$", name)
            if (released := sorted((it for it in values if not re.search("main|master|dev|://", it)), key=_numbers))
        }

    def installed_by_ci(self, value: tuple[str, str] | None = None) -> list[str]:
        """Return what CI installs for the tests, with this value of a variable of its matrix."""
        chosen = {name: values[-1] for name, values in self.ci_matrix.items()} | dict([value] if value else [])
        lines = []
        for call in self._ci_calls:
            words = [re.sub(r"<([\w-]+)>", lambda it: chosen.get(it[1], "$UNKNOWN"), word) for word in call.words]
            found = installed_by(words)
            if call.folder != "." and not {"--all-packages", self.name} & set(words):  # `.` is another project
                found = [line for line in found if not (line.startswith(GROUP) or own_extras(line, None) is not None)]
            lines += self.expand(found, call.folder)
        return self._filled_in([line for line in lines if name_of(line) not in _MANAGERS], self.groups)

    @property
    def default_groups(self) -> list[str]:
        """Return the groups' requirements, if the project names the groups that a plain `uv sync` installs."""
        return self._filled_in([GROUP + DEFAULT], self.groups) if "default-groups" in self.uv_settings else []

    @cached_property
    def _ci_calls(self) -> list[Call]:
        """Return CI's commands up to the first run of the tests, in the project's folder or above it."""
        calls = self.ci.test_job.calls if self.ci.test_job else []
        end = next((place + 1 for place, call in enumerate(calls) if self.ci.is_test_call(call)), len(calls))
        return [call for call in calls[:end] if re.fullmatch(r"[./]+", call.folder)]

    def _filled_in(self, lines: Iterable[str], groups: Mapping[str, list[str]]) -> list[str]:
        """Replace the references to groups, and to all extras, by what they stand for."""
        filled = []
        for line in lines:
            if line == f".[{ALL}]":
                filled += [f".[{name}]" for name in sorted(self.extra_names)]
            elif line.startswith(GROUP):
                for name in map(canonicalize_name, self._group_names(line.removeprefix(GROUP))):
                    extra = [f".[{name}]"] if name in self.extra_names else []  # PDM selects both alike
                    filled += [it for it in groups.get(name, extra) if not it.startswith(GROUP) and ALL not in it]
            else:
                filled.append(line)
        return filled

    def _group_names(self, selection: str) -> list[str]:
        pyproject = self.manifests.pyproject
        poetry, pdm = pyproject("tool", "poetry", "group"), pyproject("tool", "pdm", "dev-dependencies")
        chosen = self.uv_settings.get("default-groups", ["dev"])
        if selection == ALL or (selection == DEFAULT and (chosen == "all" or "pdm.lock" in self.manifests)):
            extras = sorted(self.extra_names) if selection == ALL and "pdm.lock" in self.manifests else []
            return [*pyproject("dependency-groups"), *poetry, *pdm, "dev", *extras]
        if selection == DEFAULT:
            return [*strings(chosen), *pdm, *(name for name in poetry if not table(poetry, name).get("optional"))]
        return [selection]

    @cached_property
    def files(self) -> dict[str, list[str]]:
        return {name: self.expand([f"-r {name}"]) for name in requirement_files(self.manifests)}

    @cached_property
    def everything(self) -> list[str]:
        lists = (*self.extras.values(), *self.groups.values(), *self.files.values())
        tools = [*self.expand(self.tox.all_dependencies), *self.installed_by_ci()]
        return [*self.runtime, *(line for lines in lists for line in lines), *tools]

    @cached_property
    def direct(self) -> dict[str, str]:
        """Return, by name, the packages that must not be looked up in an index, where a stranger may own the name."""
        direct = {}
        # A member of a workspace inherits the sources at its top.
        for file in (*self.manifests.workspaces, "pyproject.toml"):
            for name, source in self.manifests.section(file, "tool", "uv", "sources").items():
                entry = {key: value for key, value in table(source).items() if key != "editable"}
                folder = posixpath.dirname(file) or "."
                if entry.get("workspace"):
                    entry, folder = {"path": self._members.get(canonicalize_name(name))}, "."
                if line := direct_reference(name, entry, folder):
                    direct[str(canonicalize_name(name))] = line
        return direct | self.lock.direct

    @property
    def indexes(self) -> list[str]:
        """Return the project's own package indexes, as lines of a requirements file."""
        pyproject, uv = self.manifests.pyproject, self.uv_settings
        lists = [pyproject("tool", "poetry").get("source"), pyproject("tool", "pdm").get("source")]
        lists.append(self.manifests.section("Pipfile").get("source"))
        urls = [url for found in lists for entry in tables(found) for url in strings(entry.get("url"))]
        urls = [url for url in urls if not re.search(r"//pypi\.(python\.)?org", url)]
        links = [f"--find-links {link}" for link in strings(uv.get("find-links"))]
        return [f"--extra-index-url {url}" for url in urls] + links

    @property
    def uv_settings(self) -> Table:
        workspace = next(iter(self.manifests.workspaces), "pyproject.toml")
        return {**self.manifests.section(workspace, "tool", "uv"), **self.manifests.section("uv.toml")}

    def expand(self, lines: Iterable[str], folder: str = "") -> list[str]:
        seen: set[str] = set()
        files = (re.sub(r"^file:\s*(?=[\w.-]+(/[\w.-]+)*$)", "-r ", line) for line in lines)  # setup.cfg's way
        rooted = (line.replace("file:///${PROJECT_ROOT}", ".") for line in files)
        expanded = expand(self.manifests, rooted, seen, folder)
        self.files_read |= seen
        return expanded

    def summary(self) -> list[str]:
        """Return a list that is equal for two trees that ask for the same packages."""
        uv = self.uv_settings
        lines = [f"run {line}" for line in self.runtime] + self.everything + self.indexes
        lines += [f"build {line}" for line in strings(self.manifests.pyproject("build-system").get("requires"))]
        lines += [*self.metadata("setup_requires"), *self.direct.values(), *map(str, self.lock.entries)]
        lines += [str(uv[key]) for key in uv if re.search("index|-dependencies$", key)]
        return sorted({re.sub(r"\s", "", line).lower() for line in lines})

    @cached_property
    def _setup(self) -> dict[str, Any]:
        return setup_arguments(self.manifests.syntax("setup.py"))

    @property
    def _hatch_environments(self) -> Table:
        return self.manifests.section("hatch.toml", "envs") or self.manifests.pyproject("tool", "hatch", "envs")

    @cached_property
    def _members(self) -> dict[str, str]:
        """Return the folder of each project in the repository, by its name."""
        manifests = self.manifests
        paths = [path for path in manifests.tree.under(".") if posixpath.basename(path) == "pyproject.toml"]
        names = [posixpath.relpath(path, manifests.root) for path in paths]
        return {
            canonicalize_name(str(manifests.section(name, "project").get("name"))): posixpath.dirname(name) or "."
            for name in names
        }


def _included(dynamic: Table) -> list[str]:
    return [f"-r {name}" for name in strings(dynamic.get("file"))]


def _group(groups: Table, name: str) -> list[str]:
    lines, pending, seen = [], [name], {name}
    while pending:
        entries = groups.get(pending.pop())
        lines += strings(entries)
        others = {str(entry.get("include-group")) for entry in tables(entries)}
        pending += sorted(others - seen)
        seen |= others
    return lines


def _hatch(environments: Table, name: str) -> list[str]:
    """Return what a Hatch environment installs, with the settings that it inherits."""
    own = table(environments, name)
    template = "" if own.get("detached") or name.startswith("hatch-") else str(own.get("template", "default"))
    settings = {**table(environments, template), **own}
    lines = strings(settings.get("dependencies")) + strings(settings.get("extra-dependencies"))
    lines += [GROUP + group for group in strings(settings.get("dependency-groups"))]
    return [line for line in lines if "{" not in line] + [f".[{extra}]" for extra in strings(settings.get("features"))]


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)]
