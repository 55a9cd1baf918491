"""Correct the role that a file's name suggests by what the runner is told to collect, and what the product imports."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from autofix.contracts.roles import Role
from autofix.ecosystems.node.arguments import split_filters
from autofix.ecosystems.node.globs import glob_regex
from autofix.ecosystems.node.packages import NodePackage
from autofix.ecosystems.node.plan import NodePlan
from autofix.ecosystems.node.roles import RUNNER_CONFIGURATION, SCRIPT, role_of
from autofix.ecosystems.node.runners import RunnerCall

_DEFINES_TESTS = re.compile(r"^[ \t]*(await )?(describe|suite|test|it)(\.\w+)*\s*\(", re.M)
_ONLY_FOR_TESTS = re.compile(rf"\.(test|spec)(-d)?{SCRIPT}$|(^|/)__\w+__/")
_RELATIVE_IMPORT = re.compile(r"""(?:from|require\s*\(|import(?:\s*\()?)\s*['"](\.[^'"]*)""")
_MANY = 3
_TAKES_GLOBS = ("mocha", "ava", "node:test", "tape", "tap")


class Collection:
    """The roles of a project's files, as its base commit shows them."""

    def __init__(self, package: NodePackage, plan: NodePlan) -> None:
        self._package = package
        self._plan = plan

    def role(self, path: str) -> Role:
        named = self._role_by_name(path)
        if named is Role.HARNESS or not re.search(f"{SCRIPT}$", path):
            return named
        if named is Role.SOURCE:
            return Role.TEST if any(pattern.fullmatch(path) for pattern in self._collected) else named
        if self._is_product(path):
            return Role.SOURCE
        return Role.SUPPORT if _folder_of_cases(path) in self._folders_of_cases else named

    @cached_property
    def _folders_of_cases(self) -> set[str]:
        """Return the folders, such as `test/valid`, whose many scripts define no test. Another file loads them."""
        if not any(call.runner in ("jest", "vitest", "mocha") for call in self._plan.invocations):
            return set()
        tree, by_folder = self._package.tree, defaultdict(list)
        for path in tree.under(self._package.folder):
            if (folder := _folder_of_cases(path)) and self._role_by_name(path) is Role.TEST:
                by_folder[folder].append(path)

        def may_be_test(path: str) -> bool:
            is_collected = any(pattern.fullmatch(path) for pattern in self._collected)
            return is_collected or bool(_DEFINES_TESTS.search(tree.text(path)))

        return {it for it, paths in by_folder.items() if len(paths) >= _MANY and not any(map(may_be_test, paths))}

    @cached_property
    def _packages(self) -> list[NodePackage]:
        """List the project and its published members, innermost first."""
        published = [member for member in self._package.members if not member.manifest.get("private")]
        return sorted([*published, self._package], key=lambda it: -len(it.folder))

    def _role_by_name(self, path: str) -> Role:
        # A package may itself lie in a folder that is named like one of tests.
        owner = next((it.folder for it in self._packages if path.startswith(f"{it.folder}/")), "")
        return role_of(path.removeprefix(f"{owner}/"))

    def _is_product(self, path: str) -> bool:
        if _ONLY_FOR_TESTS.search(path):
            return False
        return path in self._without_tests and _module(path) in self._product_modules

    @cached_property
    def _without_tests(self) -> set[str]:
        """Return the scripts that lie among the tests, but neither are named as one nor define one."""
        tree = self._package.tree
        unnamed = (path for path in self._scripts if not _ONLY_FOR_TESTS.search(path))
        texts = tree.texts(path for path in unnamed if self._role_by_name(path).is_test_side)
        return {path for path, text in texts.items() if not _DEFINES_TESTS.search(text)}

    @cached_property
    def _scripts(self) -> list[str]:
        return [path for path in self._package.tree.under(self._package.folder) if re.search(f"{SCRIPT}$", path)]

    @cached_property
    def _product_modules(self) -> set[str]:
        """Return the modules that the packages' entry points lead to. A built entry point stands for its source."""
        tree = self._package.tree
        by_module = {_module(path): path for path in self._scripts}
        entries = ((it, name) for it in self._packages for name in (*it.entry_points, "index", "src/index"))
        named, found = {_module(it.path(name)) for it, name in entries}, set[str]()
        while new := (named & by_module.keys()) - found:
            found |= new
            named = {
                _module(posixpath.normpath(posixpath.join(posixpath.dirname(path), name)))
                for path, text in tree.texts(by_module[module] for module in new).items()
                for name in _RELATIVE_IMPORT.findall(text)
            }
        return found

    @cached_property
    def _collected(self) -> list[re.Pattern[str]]:
        """Return the runners' patterns, without any that also matches plain code: another setting must narrow it."""
        tree, patterns = self._package.tree, []
        for call in self._plan.invocations:
            here = NodePackage(tree, call.step.folder)
            prefix = "" if here.folder == "." else re.escape(f"{here.folder}/")
            for text in _declared_patterns(here, call):
                with suppress(re.error):
                    patterns.append(re.compile(f"{prefix}(?:{text})"))

        def is_plain_code(path: str) -> bool:
            return self._role_by_name(path) is Role.SOURCE and not _DEFINES_TESTS.search(tree.text(path))

        unique = dict.fromkeys(patterns)
        return [it for it in unique if not any(map(is_plain_code, filter(it.fullmatch, self._scripts)))]


def _folder_of_cases(path: str) -> str | None:
    """Return the subfolder of a test folder in which the file lies, unless it is named as a test or as one of types."""
    found = re.match(r"(?:[^/]+/){0,9}?(?:tests?|specs?)/[^/]+/", path)
    return found[0] if found and "typ" not in found[0] and not _ONLY_FOR_TESTS.search(path) else None


def _module(path: str) -> str:
    return re.sub(rf"(/index)?({SCRIPT})?$", "", path, count=1)


def _declared_patterns(package: NodePackage, call: RunnerCall) -> Iterator[str]:
    """Yield a regular expression for each literal pattern of test files in the script and the runner's settings."""
    settings = [("files", word) for word in split_filters(call.arguments)[1] if call.runner in _TAKES_GLOBS]
    settings += _literal_settings(f"x = {json.dumps({call.runner: package.manifest.get(call.runner)})}")
    for name in package.files_like(RUNNER_CONFIGURATION.pattern):
        if call.runner in package.path(name):
            settings += _literal_settings(f"x = {package.text(name)}" if name.endswith("json") else package.text(name))
    for key, value in settings:
        if key == "testRegex":
            yield f".*(?:{value.removeprefix('/')}).*"
        elif not value.startswith("!"):
            yield glob_regex(value.removeprefix("<rootDir>/")) + (f"(/[^/]+{SCRIPT})?" if "*" not in value else "")


def _literal_settings(code: str) -> Iterator[tuple[str, str]]:
    if not re.search("testMatch|testRegex|include|files|spec", code):
        return
    from ast_grep_py import SgRoot

    for pair in SgRoot(code, "typescript").root().find_all(kind="pair"):
        owners = (pair, *(it for it in pair.ancestors() if it.kind() == "pair"))
        key, *outer = (name.text().strip("'\"") for it in owners if (name := it.field("key")))
        is_tests = outer[:1] == ["test"] if key == "include" else key in ("testMatch", "testRegex", "files", "spec")
        if is_tests and (value := pair.field("value")):
            for string in value.find_all(kind="string"):
                yield key, string.text()[1:-1].replace("\\\\", "\\")
