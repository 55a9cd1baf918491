"""Choose, from all that a project declares, what its tests need."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from packaging.utils import canonicalize_name

from autofix.ecosystems.kit.check_reports import runs_other_commands
from autofix.ecosystems.python.declarations import Declarations
from autofix.ecosystems.python.known_packages import DISTRIBUTIONS, LINTER_PACKAGES, TOOLING
from autofix.ecosystems.python.manifests import strings
from autofix.ecosystems.python.requirements import name_of, own_extras

TEST_NAME = re.compile(r"(hatch-|unit-?|py)?test(s|ing)?")
_DEVELOPMENT_NAME = re.compile(r"dev(el|elop|elopment)?|local|ci|default")
_RUNTIME_NAME = re.compile(r"|base|common|main")
_LINT_NAME = re.compile(r"lint(ing|ers?)?|typ(es|ing|e-?check(ing)?)|style|checks?")
_USUAL_TEST_EXTRAS = ("test", "tests", "testing")


def purpose(file: str) -> str:
    """Return what a requirements file is for: `dev` for requirements-dev.txt, `tests` for tests/requirements.txt."""
    words = re.split(r"[-_./]+", file.rpartition(".")[0])
    return "-".join(dict.fromkeys(word for word in words if word not in ("", "requirements")))


class InstallPlan:
    def __init__(self, declared: Declarations, minor: int, requested: Sequence[str] = ()) -> None:
        """Plan for Python 3.`minor`. `requested` holds the user's `--with` values."""
        self._declared = declared
        self._minor = minor
        self._requested = requested
        self._opaque_extras: set[str] = set()

    @cached_property
    def sources(self) -> dict[str, list[str]]:
        """Return the lists of test dependencies by their origin or, if there are none, the lists for development."""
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
        return tests or development | general

    @property
    def origins(self) -> list[str]:
        lock = self._declared.lock.file
        return [*([lock] if lock else []), *([] if self._has_own_list else self._general_files), *self.sources]

    def attempts(self, imported: set[str]) -> list[list[str]]:
        """List what to try installing: all sources together and then, since they may conflict, each alone."""
        general = [] if self._has_own_list else [line for lines in self._general_files.values() for line in lines]
        needed = self._flatten(self._declared.runtime + general)
        wanted = {name_of(line) for line in self.requirements_for(imported)}
        sources = [
            [line for line in self._flatten(lines) if name_of(line) in wanted or not _is_tooling(line)]
            for lines in self.sources.values()
        ]
        choices = [[line for lines in sources for line in lines], *(sources if len(sources) > 1 else [])]
        return [self._with_requests(needed + choice) for choice in choices]

    def requirements_for(self, modules: Iterable[str]) -> list[str]:
        """Return the project's own requirement, from any of its lists, for the package that provides each module."""
        names = set()
        for module in modules:
            name = canonicalize_name(module)
            names |= {name, f"py{name}", f"python-{name}", f"django-{name}", name_of(DISTRIBUTIONS.get(module, name))}
        found = {name_of(line): line for line in reversed(self._declared.everything) if name_of(line) in names}
        return [
            self._declared.direct.get(str(name), line) for name, line in found.items() if name != self._declared.name
        ]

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

    @property
    def constraints(self) -> list[str]:
        lines = self._declared.lock.pins + strings(self._declared.uv_settings.get("constraint-dependencies"))
        return [line for line in lines if name_of(line) != self._declared.name]

    @cached_property
    def requests(self) -> list[str]:
        """Return the requirements for `--with`. Each value names an extra or a group, or else is a requirement."""
        declared, lines = self._declared, []
        for request in self._requested:
            name = canonicalize_name(request)
            is_extra = name in declared.extra_names
            lines += [f".[{name}]"] if is_extra else declared.groups.get(name) or declared.expand([request])
        return self._flatten(lines)

    @property
    def project(self) -> str:
        """Return the project as a requirement, with the extras that only its build can resolve."""
        extras = self._opaque_extras | set(() if self.sources else _USUAL_TEST_EXTRAS)
        extras |= {
            name for name in self._declared.extra_names - set(self._declared.extras) if TEST_NAME.fullmatch(name)
        }
        return f"-e .[{','.join(sorted(extras))}]" if extras else "-e ."

    @property
    def _has_own_list(self) -> bool:
        return bool(self._declared.runtime) or (self._declared.manifests.is_package and self._declared.name is not None)

    @cached_property
    def _general_files(self) -> dict[str, list[str]]:
        return {file: lines for file, lines in self._declared.files.items() if _RUNTIME_NAME.fullmatch(purpose(file))}

    @cached_property
    def _from_tox(self) -> list[str]:
        declared = self._declared

        def names(key: str) -> list[str]:
            return [
                canonicalize_name(n)
                for n in re.findall(r"[\w.-]+", " ".join(declared.tox.test_values(key, self._minor)))
            ]

        lines = declared.expand(declared.tox.test_values("deps", self._minor)) + [
            f".[{name}]" for name in names("extras")
        ]
        return lines + [line for name in names("dependency_groups") for line in declared.groups.get(name, [])]

    def _flatten(self, lines: Iterable[str]) -> list[str]:
        """Put the content of the project's own extras in place of references to them."""
        declared = self._declared
        flat, pending = [], list(lines)
        seen: set[str] = set()
        for line in pending:
            extras = own_extras(line, declared.name)
            if extras is None:
                flat.append(declared.direct.get(name_of(line) or "", line))
            for extra in sorted(set(map(canonicalize_name, extras or ())) - seen):
                seen.add(extra)
                pending += declared.extras.get(extra, [])
                self._opaque_extras |= {extra} - set(declared.extras)
        return flat

    def _with_requests(self, lines: list[str]) -> list[str]:
        return list(dict.fromkeys(self.without_overridden(lines) + self.requests))

    def without_overridden(self, lines: Iterable[str]) -> list[str]:
        """Drop the requirements that the user asked to have in another version."""
        names = {name_of(line) for line in self._requested if re.search("[<>=@]", line)} - {None}
        return [line for line in lines if name_of(line.removeprefix("-c ")) not in names]


def _is_tooling(line: str) -> bool:
    return bool(TOOLING.fullmatch(name_of(line) or ""))
