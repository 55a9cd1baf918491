"""Choose, from all that a project declares, what its tests need."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from autofix.ecosystems.kit.check_reports import runs_other_commands
from autofix.ecosystems.python.declarations import Declarations
from autofix.ecosystems.python.known_packages import DISTRIBUTIONS, LINTER_PACKAGES, TOOLING
from autofix.ecosystems.python.manifests import strings
from autofix.ecosystems.python.matrix import Cell
from autofix.ecosystems.python.requirements import name_of, own_extras

TEST_NAME = re.compile(r"(hatch-|unit-?|py)?test(s|ing)?")
_DEVELOPMENT_NAME = re.compile(r"dev(el|elop|elopment)?|local|ci|default")
_RUNTIME_NAME = re.compile(r"|base|common|main")
_LINT_NAME = re.compile(r"lint(ing|ers?)?|typ(es|ing|e-?check(ing)?)|style|checks?")
_TYPING_NAME = re.compile(r"typ(es|ing|e-?check(ing)?)|mypy|pyright")
_END_OF_PATH = re.compile(r"[ ;\[]")
_USUAL_TEST_EXTRAS = ("test", "tests", "testing")


def purpose(file: str) -> str:
    """Return what a requirements file is for: `dev` for requirements-dev.txt, `tests` for tests/requirements.txt."""
    words = re.split(r"[-_./]+", file.rpartition(".")[0])
    return "-".join(dict.fromkeys(word for word in words if word not in ("", "requirements")))


class InstallPlan:
    def __init__(self, declared: Declarations, minor: int, requested: Sequence[str] = (), cell: Cell = Cell()) -> None:  # noqa: B008 (frozen)
        """Plan for Python 3.`minor`. `requested` holds the user's `--with` values."""
        self._declared = declared
        self._minor = minor
        # Of several versions that are asked for one package, as by a retry, the last counts.
        self._requested = list({_replaced_name(line) or line: line for line in requested}.values())
        self._cell = cell
        self._opaque_extras: set[str] = set()

    @cached_property
    def sources(self) -> dict[str, list[str]]:
        """Return, by origin, what CI installs and the lists for tests or, if there are none, for development."""
        declared = self._declared
        named = [
            *((f"group {name}", name, lines) for name, lines in declared.groups.items()),
            *((f"extra {name}", name, lines) for name, lines in declared.extras.items()),
            *((file, purpose(file), lines) for file, lines in declared.files.items()),
        ]
        tests = {label: lines for label, name, lines in named if TEST_NAME.fullmatch(name)}
        tests |= {"tox": self._from_tox} if self._from_tox else {}
        development = {label: lines for label, name, lines in named if _DEVELOPMENT_NAME.fullmatch(name)}
        # Beside a package's own list, requirements.txt is by custom for its developers.
        general = self._general_files if self._has_own_list else {}
        own = tests or development | general
        if (job := declared.ci.test_job) and self._from_ci:
            return {job.file: self._from_ci} | own
        return own | ({"uv's default groups": lines} if (lines := declared.default_groups) else {})

    @property
    def origins(self) -> list[str]:
        lock = self._declared.lock.file
        return [*([lock] if lock else []), *([] if self._has_own_list else self._general_files), *self.sources]

    @cached_property
    def essentials(self) -> list[str]:
        """Return what the project itself needs to run, and what the user asked for."""
        general = [] if self._has_own_list else [line for lines in self._general_files.values() for line in lines]
        return self._with_requests(self._flatten(self._declared.runtime + general))

    @cached_property
    def indispensable(self) -> list[str]:
        """Return the essentials, without a package's requirements.txt. Its own install asks for what it needs."""
        if not self._declared.manifests.is_package:
            return self.essentials
        return self._with_requests(self._flatten(self._declared.runtime))

    def attempts(self, imported: set[str]) -> list[list[str]]:
        """List what to try installing: all sources together and then, since they may conflict, fewer of them."""
        wanted = {name_of(line) for line in self.requirements_for(imported)}

        # The tests of a tool's plugin may load its other plugins and themes.
        own = set(map(_family, filter(None, (self._declared.name, *self._declared.runtime)))) - {"types"}

        def needed_of(lines: list[str]) -> list[str]:
            flat = self._flatten(lines)
            return [it for it in flat if name_of(it) in wanted or not _is_tooling(it) or _family(it) in own]

        sources = [needed_of(lines) for lines in self.sources.values()]
        if self._cell.all_extras:
            sources.append(needed_of([f".[{name}]" for name in sorted(self._declared.extra_names)]))
            fewer = [sources[-1:]]
        elif self._cell.tox_environment or self._cell.ci_value:  # without its own list it would be another cell
            fewer = [[needed_of(self._from_ci if self._cell.ci_value else self._from_tox)]]
        else:
            fewer = [*([sources[:1], sources[1:]] if self._from_ci else []), *([lines] for lines in sources)]
        choices = [self._with_requests([*self.essentials, *chain(*choice)]) for choice in (sources, *fewer)]
        return [list(lines) for lines in dict.fromkeys(map(tuple, choices))]

    def requirements_for(self, modules: Iterable[str]) -> list[str]:
        """Return the project's own requirement, from any of its lists, for the package that provides each module."""
        names = set()
        for module in modules:
            name = canonicalize_name(module)
            names |= {name, f"py{name}", f"python-{name}", f"django-{name}", name_of(DISTRIBUTIONS.get(module, name))}
        names.discard(None)  # `_private` names no package, and must not match a path, which has no name either
        found = {name_of(line): line for line in reversed(self._declared.everything) if name_of(line) in names}
        return [self._declared.direct.get(str(name), found[name]) for name in found if name != self._declared.name]

    def for_linter(self, program: str) -> list[str]:
        """Return the linter's requirement, in the project's version, and then the plugins and stubs that it lists."""
        lines = {name_of(line) or "": line for line in reversed(self._declared.everything)}
        if runs_other_commands(program) or program.startswith("."):  # it may call any of them
            lists = (*self._declared.groups.items(), *self._declared.extras.items())
            listed = self._flatten(line for name, group in lists if _LINT_NAME.fullmatch(name) for line in group)
            return [line for tool in LINTER_PACKAGES if tool in lines for line in self.for_linter(tool)] + listed
        if program not in LINTER_PACKAGES:
            return self.requirements_for([program])
        tool = lines.get(program, program)
        if program == "pyright":  # without the extra it downloads Node on its first run
            tool = re.sub(r"^pyright(\[.*?\])?", "pyright[nodejs]", tool)
        return [tool, *(line for name, line in lines.items() if name and re.fullmatch(LINTER_PACKAGES[program], name))]

    def for_type_checks(self) -> list[str]:
        """Return the libraries that the project installs for its type checker, which takes an absent one for `Any`."""
        declared = self._declared
        named = [*declared.groups.items(), *declared.extras.items()]
        named += [(purpose(file), lines) for file, lines in declared.files.items()]
        listed = (line for name, lines in named if _TYPING_NAME.fullmatch(name.removeprefix("nox ")) for line in lines)
        libraries = (line for line in self._without_overridden(self._flatten(listed)) if not _is_tooling(line))
        # A plugin of pytest would add the type checker's own cases to the suite.
        return [line for line in libraries if (name := name_of(line)) and not name.startswith("pytest")]

    @cached_property
    def constraints(self) -> list[str]:
        lines = self._declared.lock.pins + strings(self._declared.uv_settings.get("constraint-dependencies"))
        # tox and pip do not read the lock, so what they are told to install goes before it.
        asked = {name_of(line): line for source in self.sources.values() for line in source}
        others = [line for line in self._without_overridden(lines) if name_of(line) != self._declared.name]
        kept = (line for line in others if not _rules_out(asked.get(name_of(line)), line))
        return [" --hash=".join([line, *self._declared.lock.hashes.get(line, ())]) for line in kept]

    @property
    def overrides(self) -> list[str]:
        """Return the requirements that replace every other one for their package, whichever package has it."""
        own = self._without_overridden(strings(self._declared.uv_settings.get("override-dependencies")))
        return own + [line for line in self._requested if _replaced_name(line)]

    @cached_property
    def requests(self) -> list[str]:
        """Return the requirements for `--with`. Each value names an extra or a group, or else is a requirement."""
        declared, lines = self._declared, []
        for request in self._requested:
            name = canonicalize_name(request)
            is_extra = name in declared.extra_names
            if not _replaced_name(request):
                lines += [f".[{name}]"] if is_extra else declared.groups.get(name) or declared.expand([request])
        return self._without_overridden(self._flatten(lines)) + [it for it in self._requested if _replaced_name(it)]

    @property
    def project(self) -> str:
        """Return the project as a requirement, with the extras that only its build can resolve."""
        extras = self._opaque_extras | set(() if len(self.sources) > bool(self._from_ci) else _USUAL_TEST_EXTRAS)
        extras |= set(filter(TEST_NAME.fullmatch, self._declared.extra_names - set(self._declared.extras)))
        return f"-e .[{','.join(sorted(extras))}]" if extras else "-e ."

    @property
    def _has_own_list(self) -> bool:
        return bool(self._declared.runtime) or (self._declared.manifests.is_package and self._declared.name is not None)

    @cached_property
    def _general_files(self) -> dict[str, list[str]]:
        return {file: lines for file, lines in self._declared.files.items() if _RUNTIME_NAME.fullmatch(purpose(file))}

    @cached_property
    def _from_ci(self) -> list[str]:
        return self._declared.installed_by_ci(self._cell.ci_value)

    @cached_property
    def _from_tox(self) -> list[str]:
        declared, tox = self._declared, self._declared.tox
        environment = self._cell.tox_environment or tox.usual_environment(self._minor)

        def names(key: str) -> list[str]:
            text = " ".join(tox.values(key, environment, self._minor))
            return [canonicalize_name(name) for name in re.findall(r"[\w.-]+", text)]

        lines = declared.expand(tox.values("deps", environment, self._minor), tox.folder)
        lines += [f".[{name}]" for name in names("extras")]
        return lines + [line for name in names("dependency_groups") for line in declared.groups.get(name, [])]

    def _flatten(self, lines: Iterable[str]) -> list[str]:
        """Put the content of the project's own extras in place of references to them."""
        declared = self._declared
        flat, pending = [], list(lines)
        seen: set[str] = set()
        for line in pending:
            extras = own_extras(line, declared.name)
            if extras is None:
                # A copy of a workspace's member would have to be installed again after each change to it.
                is_member = f"-e {_END_OF_PATH.split(line)[0]}" in declared.direct.values()
                flat.append(f"-e {line}" if is_member else declared.direct.get(name_of(line) or "", line))
            for extra in sorted(set(map(canonicalize_name, extras or ())) - seen):
                seen.add(extra)
                pending += declared.extras.get(extra, [])
                self._opaque_extras |= {extra} - set(declared.extras)
        return flat

    def _with_requests(self, lines: list[str]) -> list[str]:
        return list(dict.fromkeys(self._without_overridden(lines) + self.requests))

    def _without_overridden(self, lines: Iterable[str]) -> list[str]:
        """Drop the requirements that the user asked to have in another version."""
        names = set(map(_replaced_name, self._requested)) - {None}
        return [line for line in lines if name_of(line.removeprefix("-c ")) not in names]


def _replaced_name(request: str) -> str | None:
    """Return the package's name if a `--with` value says which version of it to take."""
    return name_of(request) if re.search("[<>=@]", request.partition(";")[0]) else None


def _rules_out(line: str | None, pin: str) -> bool:
    """Tell whether a requirement without a marker rules out a locked version."""
    version = pin.partition("==")[2].partition(";")[0]
    try:
        wanted = Requirement((line or "").partition(" --hash")[0])
    except InvalidRequirement:
        return False
    return bool(version) and not wanted.marker and not wanted.specifier.contains(version, prereleases=True)


def _family(line: str) -> str:
    """Return the first word of a package's name: `sphinx` for sphinx-rtd-theme, and also for sphinxcontrib-mermaid."""
    return (name_of(line) or "").partition("-")[0].removesuffix("contrib")


def _is_tooling(line: str) -> bool:
    return bool(TOOLING.fullmatch(name_of(line) or ""))
