"""Find the projects that a change or an issue is about, and those that depend on them."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from autofix.config.settings import ProjectChoice, Settings
from autofix.contracts.errors import InputError
from autofix.contracts.roles import Role
from autofix.ecosystems import ECOSYSTEMS
from autofix.ecosystems.base import LocalPackage, Project
from autofix.ecosystems.dependants import dependants, packages_of, read_packages
from autofix.ecosystems.junit.project import detect_makefile
from autofix.ecosystems.node import is_node
from autofix.host.tree import Tree
from autofix.lab.project_set import ProjectSet, is_in_language, key_of
from autofix.languages.prose import is_prose
from autofix.mobile.app_project import is_app

_MANIFEST = re.compile("|".join(ecosystem.manifests for ecosystem in ECOSYSTEMS.values()))
_PACKAGE_NAME = re.compile(r"""^\s{0,4}"?(?:name|module)"?(?:\s*[=:]\s*| +)["']?([@\w./-]+)""", re.MULTILINE)
_DOCUMENTATION_FOLDER = re.compile(
    r"(?i)(docs?|news)/|(.*/)?(\.change(s|sets?|log)|changelog\.d|newsfragments|release-?notes/notes)/"
    r"|(.*/)?(change|news|release)[^/]*/([^/]+/)?[\d+][^/]*(?<!\.py)(?<!\.[jt]s)$"  # a fragment: news/12.bugfix
)
_EXAMPLE = re.compile(r"(?i)(^|/)(examples?|demos?|samples?|playground|website|docs?)([_-]?app)?(/|$)")
_SIDE_FOLDERS = re.compile(
    r"(^|/)(\.[^/]+|docs?|examples?|samples?|tests?|testdata|fixtures|templates?|vendor|third_party|node_modules)(/|$)"
)


def find_project(base: Tree, settings: Settings, changed: Sequence[str] = (), issue: str = "") -> Project:
    """Take the configured project, else those that hold the changed files, else the one that the issue points to.

    The packages that depend on it come with it.
    """
    finder = _ProjectFinder(base, settings)
    return finder.with_dependants(finder.choose(changed, issue), changed)


def covering(project: Project, base: Tree, settings: Settings, changed: Sequence[str]) -> Project:
    """Add to a project whatever else a change reaches. If that is nothing, return the project itself."""
    known = project if isinstance(project, ProjectSet) else ProjectSet([project], {})
    wider = _ProjectFinder(base, settings).with_dependants(known.changed, changed)
    if not isinstance(wider, ProjectSet):
        return project
    is_known = wider.changed == known.changed and wider.dependants.keys() <= known.dependants.keys()
    return project if is_known else wider


class _ProjectFinder:
    def __init__(self, base: Tree, settings: Settings) -> None:
        framework = settings.project.framework
        if framework != "auto" and framework not in ECOSYSTEMS:
            choices = ", ".join(["auto", *ECOSYSTEMS])
            raise InputError("invalid_config", f"project.framework cannot be {framework!r}. Choose from: {choices}.")
        self._ecosystems = [ECOSYSTEMS[framework]] if framework != "auto" else list(ECOSYSTEMS.values())
        self._base = base
        self._settings = settings
        self._found: dict[str, list[Project]] = {}
        self._manifests: dict[str, list[str]] = {}
        for path in base.entries:
            if _MANIFEST.fullmatch(posixpath.basename(path)):
                self._manifests.setdefault(posixpath.dirname(path) or ".", []).append(path)

    def choose(self, changed: Sequence[str], issue: str) -> list[Project]:
        """List the projects that must be tested, the main one first."""
        owners = self.owners(changed)
        owners = [project for project in owners if not self._is_example_beside(project, owners, changed)]
        if len(owners) > 1:
            owners = [project for project in owners if self._has_tests(project, changed)] or owners[:1]
        # An app comes first, because only the main project is built for a device.
        owners.sort(key=lambda project: (not is_app(project), not self._own_tests(project, project.root, changed)))
        return owners or [self._project_of_issue(issue)]

    def with_dependants(self, chosen: Sequence[Project], changed: Sequence[str]) -> Project:
        """Join the chosen projects, any others that hold a changed file, and the dependants of them all."""
        changed = [path for path in changed if not _is_documentation(path)]
        others, is_named = self, self._settings.project != ProjectChoice()
        if is_named:  # the configured commands are the named project's
            unconfigured = self._settings.model_copy(update={"project": ProjectChoice(), "commands": {}})
            others = _ProjectFinder(self._base, unconfigured)

        def is_answered_for(path: str) -> bool:
            """Tell whether the path is in the configured project, whose tests cover everything in its folder."""
            return is_named and _lies_in(path, chosen[0].root)

        known = {key_of(project): project for project in chosen}
        found: dict[str, Project | None] = {}
        for owner in others.owners([path for path in changed if not is_answered_for(path)], prefer=chosen):
            is_run = any(_runs_tests_in(project, owner.root, _ecosystem(owner)) for project in chosen)
            if not is_run and others._has_tests(owner, changed):
                if others._is_example_beside(owner, chosen, changed):
                    found[others._manifests[owner.root][-1]] = owner
                else:
                    known[key_of(owner)] = owner
        required = list(known.values())
        known |= {key_of(example): example for example in filter(None, found.values())}
        for package in self._reached(required, changed):
            is_run = any(_runs_tests_in(project, package.folder, package.ecosystem) for project in required)
            if is_run or is_answered_for(package.folder):
                continue
            runner = others._runner_of(package)
            if runner and key_of(runner) in map(key_of, required) and package.ecosystem != "node":
                continue  # Cargo, Go and Maven run the tests of a whole workspace
            classifier = runner or next((it for it in required if _ecosystem(it) == package.ecosystem), required[0])
            if package.declares_tests or self._own_tests(classifier, package.folder, self._base.entries):
                found[package.manifest] = runner and known.setdefault(key_of(runner), runner)
        return ProjectSet(required, found) if found or required[1:] else required[0]

    def _reached(self, projects: Sequence[Project], changed: Sequence[str]) -> list[LocalPackage]:
        """List the packages that a change to these projects and files can break."""
        # A fix that is still to come may be anywhere in its project.
        files = {(_ecosystem(it), posixpath.normpath(f"{it.root}/any/file")) for it in projects}
        for path in changed:
            native = [name for name, ecosystem in ECOSYSTEMS.items() if path.endswith(ecosystem.source_suffixes)]
            files |= {(name, path) for name in native or map(_ecosystem, projects)}
        reached = dependants(self._base, self._packages, files)
        return [it for it in reached if not any(_is_part(it.folder, project) for project in projects)]

    @cached_property
    def _packages(self) -> list[LocalPackage]:
        return read_packages(self._base)

    def _runner_of(self, package: LocalPackage) -> Project | None:
        """Find the project that runs a package's tests: its own, or the one at the top of its workspace."""
        for folder in filter(None, (package.folder, package.workspace)):
            for project in self._at(folder):
                if is_node(project):
                    if package.ecosystem == "node" and (
                        project.own or any(it.scope == "." for it in project.plan.invocations)
                    ):
                        return project
                elif project.name == package.ecosystem:
                    return project
        return None

    def _is_example_beside(self, project: Project, others: Iterable[Project], changed: Sequence[str]) -> bool:
        """Tell whether a changed project only shows how another is used. It then counts as a dependant."""
        has_subject = any(not _EXAMPLE.search(it.root) and self._own_tests(it, it.root, changed) for it in others)
        is_example = _EXAMPLE.search(project.root) and project.root in self._manifests
        return bool(is_example and has_subject and not self._own_tests(project, project.root, changed))

    def _has_tests(self, project: Project, changed: Sequence[str]) -> bool:
        """Rule out a project whose run would only fail: a Node runner with no tests, or pytest above other packages."""
        holds_packages = any(it.folder != project.root and _lies_in(it.folder, project.root) for it in self._packages)
        if not (is_node(project) or (project.name == "python" and holds_packages)):
            return True
        return self._own_tests(project, project.root, [*changed, *self._base.entries])

    def _own_tests(self, project: Project, folder: str, paths: Iterable[str]) -> bool:
        """Tell whether any of the paths is a test in this folder, and not in a package below it that runs its own."""
        tests = (path for path in paths if _lies_in(path, folder) and project.role(path) is Role.TEST)

        def is_apart(package: LocalPackage) -> bool:
            is_below = package.folder != folder and _lies_in(package.folder, folder)
            return is_below and not (package.workspace == folder and is_node(project) and not self._at(package.folder))

        return any(not any(map(is_apart, packages_of(self._packages, path))) for path in tests)

    def _project_of_issue(self, issue: str) -> Project:
        root = self._settings.project.root
        mentioned = self.owners(self._mentioned_files(issue))
        if len(mentioned) == 1:
            return mentioned[0]
        if top := self._at(root or "."):
            return max(top, key=lambda project: sum(is_in_language(project, path) for path in self._base.entries))
        folders = [] if root else sorted(folder for folder in self._manifests if not _SIDE_FOLDERS.search(folder))
        choices = _distinct(project for folder in folders for project in self._at(folder))
        if not choices and (by_make := detect_makefile(self._base, root or ".", self._settings)):
            return by_make
        if not choices:
            problem = f"Found no project with a test runner {f'in {root}' if root else 'here'}."
            raise InputError("no_test_runner", f"{problem} Name its folder or its test command in .autofix.yml.")
        named = [project for project in mentioned or choices if self._is_named(project, issue)]
        if len(named or choices) == 1:
            return (named or choices)[0]
        listed = "\n".join(f"  {folder} ({name})" for folder, name in sorted(map(key_of, choices)))
        raise InputError(
            "ambiguous_project",
            f"This repository holds several projects:\n{listed}\nMention a file of one of them in the "
            f"issue, or name it in .autofix.yml, as in `project: {{root: {choices[0].root}}}`.",
        )

    def owners(self, paths: Iterable[str], prefer: Sequence[Project] = ()) -> list[Project]:
        """Return the fewest projects that cover these files. Prose and files outside every project need none."""
        options = [found for path in paths if not _is_documentation(path) and (found := self._options(path))]
        chosen = _distinct(found[0] for found in options if len(found) == 1)
        for found in options:
            if not {key_of(project) for project in found} & {key_of(project) for project in (*chosen, *prefer)}:
                chosen.append(found[0])
        return chosen

    def _options(self, path: str) -> list[Project]:
        root = self._settings.project.root
        folders = [str(folder) for folder in PurePosixPath(path).parents]
        # Nearest first. A folder without a manifest is only part of the project above it.
        marked = {root} if root else {".", *(folder for folder in folders if folder in self._manifests)}
        searched = [folder for folder in folders if folder in marked]
        around = _distinct(project for folder in searched for project in self._at(folder))
        around = [project for project in around if not any(_is_part(project.root, outer) for outer in around)]
        if native := [project for project in around if is_in_language(project, path)]:
            return native[:1]
        return [project for project in around if project.root == around[0].root]

    def _at(self, folder: str) -> list[Project]:
        if folder not in self._found:
            names = [posixpath.basename(path) for path in self._manifests.get(folder, ())]
            found = (
                ecosystem.detect(self._base, folder, self._settings)
                for ecosystem in self._ecosystems
                if not ecosystem.needs_manifest or any(re.fullmatch(ecosystem.manifests, name) for name in names)
            )
            self._found[folder] = [project for project in found if project]
        return self._found[folder]

    def _mentioned_files(self, issue: str) -> list[str]:
        """Find the files that the issue names. A traceback's path is longer than the tree's, and a person's shorter."""
        by_name: dict[str, list[str]] = {}
        for path in self._base.entries if issue else ():
            by_name.setdefault(posixpath.basename(path), []).append(path)
        found = []
        for word in dict.fromkeys(word.rstrip(".") for word in re.findall(r"[\w@./-]+", issue.replace("\\", "/"))):
            namesakes = by_name.get(posixpath.basename(word), []) if "." in word else []
            fitting = [path for path in namesakes if f"/{word}".endswith(f"/{path}") or path.endswith(f"/{word}")]
            if len(fitting) == 1 and not _SIDE_FOLDERS.search(fitting[0].partition("/")[0]):
                found += fitting
        return found

    def _is_named(self, project: Project, issue: str) -> bool:
        declared = (_PACKAGE_NAME.search(self._base.text(path)) for path in self._manifests.get(project.root, []))
        names = {project.root, posixpath.basename(project.root), *(found[1] for found in declared if found)}
        return any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", issue, re.IGNORECASE) for name in names)


def _lies_in(path: str, folder: str) -> bool:
    return folder == "." or f"{path}/".startswith(f"{folder}/")


def _ecosystem(project: Project) -> str:
    return "node" if is_node(project) else project.name


def _runs_tests_in(project: Project, folder: str, ecosystem: str) -> bool:
    members = project.plan.members if is_node(project) else ()
    return _ecosystem(project) == ecosystem and folder in (project.root, *(member.folder for member in members))


def _is_part(folder: str, outer: Project) -> bool:
    """Tell whether a folder is only test material of the project around it, or the native side of an app."""
    inside = PurePosixPath(outer.root) in PurePosixPath(folder).parents
    is_native = is_app(outer) and posixpath.relpath(folder, outer.root).split("/")[0] in ("android", "ios")
    return inside and (is_native or outer.role(f"{folder}/file").is_test_side)


def _distinct(projects: Iterable[Project]) -> list[Project]:
    return list({key_of(project): project for project in projects}.values())


def _is_documentation(path: str) -> bool:
    return is_prose(path) or bool(_DOCUMENTATION_FOLDER.match(path))
