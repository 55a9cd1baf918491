"""Find the project that a change or an issue is about."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from autofix.config.settings import ProjectChoice, Settings
from autofix.contracts.errors import InputError
from autofix.ecosystems import ECOSYSTEMS
from autofix.ecosystems.base import Project
from autofix.ecosystems.mobile.base import is_app
from autofix.ecosystems.tree import Tree

_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
# Whose tests can run a file. It tells apart the projects that share a folder or lie inside each other.
_LANGUAGES = {
    "python": (".py", ".pyi", ".pyx"),
    "node": _SCRIPTS,
    "react-native": _SCRIPTS,
    "flutter": (".dart",),
    "go": (".go",),
    "rust": (".rs",),
    "junit": (".java", ".kt", ".scala", ".groovy"),
}
_MANIFEST = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|manage\.py|package\.json|pubspec\.yaml|go\.(mod|work)"
    r"|Cargo\.toml|pom\.xml|(build|settings)\.gradle(\.kts)?"
)
_PACKAGE_NAME = re.compile(r"""^\s{0,4}"?(?:name|module)"?(?:\s*[=:]\s*| +)["']?([@\w./-]+)""", re.MULTILINE)
_PROSE = re.compile(
    r"(?i)(docs?|\.changeset|changelog\.d|news(fragments)?)/.*|(.*/)?"
    r"([^/]*\.(md|rst|adoc)|(change(s|log)|history|news|authors|contributors|readme|licen[cs]e)(\.txt)?)"
)
_SIDE_FOLDERS = re.compile(
    r"(^|/)(\.[^/]+|docs?|examples?|samples?|tests?|testdata|fixtures|templates?|vendor|third_party|node_modules)(/|$)"
)


def find_project(base: Tree, settings: Settings, changed: Sequence[str] = (), issue: str = "") -> Project:
    """The configured project; else the one that holds the changed files; else the one that the issue points to."""
    project = _Survey(base, settings).choose(changed, issue)
    if settings.project != ProjectChoice():
        require_covered(project, base, settings, changed)
    return project


def require_covered(project: Project, base: Tree, settings: Settings, changed: Sequence[str]) -> None:
    """Refuse a change that reaches into another project, whose tests a proof of this one would leave out."""
    if settings.project != ProjectChoice():
        # Naming a project says that its tests answer for everything in its folder.
        changed = [path for path in changed if not PurePosixPath(path).is_relative_to(project.root)]
    unnamed = settings.model_copy(update={"project": ProjectChoice()})
    owners = _distinct([project, *_Survey(base, unnamed).owners(changed, prefer=[project])])
    if len(owners) > 1:
        raise _spanning(owners)


class _Survey:
    def __init__(self, base: Tree, settings: Settings) -> None:
        framework = settings.project.framework
        if framework != "auto" and framework not in ECOSYSTEMS:
            choices = ", ".join(["auto", *ECOSYSTEMS])
            raise InputError("invalid_config", f"project.framework cannot be {framework!r}. Choose from: {choices}.")
        self._detectors = [ECOSYSTEMS[framework]] if framework != "auto" else list(ECOSYSTEMS.values())
        self._base = base
        self._settings = settings
        self._found: dict[str, list[Project]] = {}
        self._manifests: dict[str, list[str]] = {}
        for path in base.entries:
            if _MANIFEST.fullmatch(posixpath.basename(path)):
                self._manifests.setdefault(posixpath.dirname(path) or ".", []).append(path)

    def choose(self, changed: Sequence[str], issue: str) -> Project:
        owners = self.owners(changed)
        if len(owners) > 1:
            raise _spanning(owners)
        if owners:
            return owners[0]
        root = self._settings.project.root
        mentioned = self.owners(self._mentioned_files(issue))
        if len(mentioned) == 1:
            return mentioned[0]
        if top := self._at(root or "."):
            return max(top, key=lambda project: sum(_speaks(project, path) for path in self._base.entries))
        folders = [] if root else sorted(folder for folder in self._manifests if not _SIDE_FOLDERS.search(folder))
        choices = _distinct(project for folder in folders for project in self._at(folder))
        if not choices:
            raise InputError(
                "no_test_runner",
                f"Found no project with a test runner {f'in {root}' if root else 'here'}. "
                "Name its folder or its test command in .autofix.yml.",
            )
        named = [project for project in mentioned or choices if self._is_named(project, issue)]
        if len(named or choices) == 1:
            return (named or choices)[0]
        raise InputError(
            "ambiguous_project",
            f"This repository holds several projects:\n{_listed(choices)}\nMention a file of one of them in the "
            f"issue, or name it in .autofix.yml, as in `project: {{root: {choices[0].root}}}`.",
        )

    def owners(self, paths: Iterable[str], prefer: Sequence[Project] = ()) -> list[Project]:
        """The fewest projects that answer for these files. Prose, and files outside every project, ask for none."""
        options = [found for path in paths if not _PROSE.fullmatch(path) and (found := self._options(path))]
        chosen = _distinct(found[0] for found in options if len(found) == 1)
        for found in options:
            if not {_key(project) for project in found} & {_key(project) for project in (*chosen, *prefer)}:
                chosen.append(found[0])
        return chosen

    def _options(self, path: str) -> list[Project]:
        root = self._settings.project.root
        folders = [str(folder) for folder in PurePosixPath(path).parents]
        # Nearest first. A folder without a manifest is only part of the project above it.
        marked = {root} if root else {".", *(folder for folder in folders if folder in self._manifests)}
        searched = [folder for folder in folders if folder in marked]
        around = _distinct(project for folder in searched for project in self._at(folder))
        around = [project for project in around if not any(_is_part(project, outer) for outer in around)]
        if native := [project for project in around if _speaks(project, path)]:
            return native[:1]
        return [project for project in around if project.root == around[0].root]

    def _at(self, folder: str) -> list[Project]:
        if folder not in self._found:
            found = (detect(self._base, folder, self._settings) for detect in self._detectors)
            self._found[folder] = [project for project in found if project]
        return self._found[folder]

    def _mentioned_files(self, issue: str) -> list[str]:
        """A traceback's path is longer than the tree's, and a person's often shorter."""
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


def _speaks(project: Project, path: str) -> bool:
    return path.endswith(_LANGUAGES.get(project.name, ()))


def _is_part(project: Project, outer: Project) -> bool:
    """Whether a project is only material for the tests of one around it, or the native side of an app."""
    inside = PurePosixPath(outer.root) in PurePosixPath(project.root).parents
    is_native = is_app(outer) and posixpath.relpath(project.root, outer.root).split("/")[0] in ("android", "ios")
    return inside and (is_native or outer.role(f"{project.root}/file").is_test_side)


def _key(project: Project) -> tuple[str, str]:
    return project.root, project.name


def _distinct(projects: Iterable[Project]) -> list[Project]:
    return list({_key(project): project for project in projects}.values())


def _listed(projects: Sequence[Project]) -> str:
    return "\n".join(f"  {root} ({name})" for root, name in sorted(map(_key, projects)))


def _spanning(projects: Sequence[Project]) -> InputError:
    return InputError(
        "several_projects",
        f"The change touches several projects, and a proof covers one:\n{_listed(projects)}\n"
        "Prove each part on its own. If one project's tests cover all of it, name that project's "
        "`root` and `framework` under `project` in .autofix.yml.",
    )
