"""Read a repository's pre-commit hooks as plain commands.

pre-commit itself would clone and build every hook repository. Here a well-known one stands for its package on PyPI,
at the pinned version, or for the project's own formatter, and a local hook for its entry. Other hooks are left out,
and each says why.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from autofix.host.tree import Tree

CONFIG = ".pre-commit-config.yaml"
_PYTHON = ("python", "pyi")
# By the hook's id: the end of its repository's address, its package, its entry and the types of file that it takes.
_WELL_KNOWN = {
    "ruff": ("/ruff-pre-commit", "ruff", "ruff check --force-exclude", _PYTHON),
    "ruff-check": ("/ruff-pre-commit", "ruff", "ruff check --force-exclude", _PYTHON),
    "ruff-format": ("/ruff-pre-commit", "ruff", "ruff format --force-exclude", _PYTHON),
    "black": ("/black|/black-pre-commit-mirror", "black", "black", _PYTHON),
    "isort": ("/isort|/mirrors-isort", "isort", "isort --filter-files", _PYTHON),
    "flake8": ("/flake8", "flake8", "flake8", ("python",)),
    "pylint": ("/pylint|/mirrors-pylint", "pylint", "pylint", ("python",)),
    "mypy": ("/mirrors-mypy", "mypy", "mypy", _PYTHON),
    "pyupgrade": ("/pyupgrade", "pyupgrade", "pyupgrade", ("python",)),
    "autoflake": ("/autoflake", "autoflake", "autoflake", ("python",)),
    "codespell": ("/codespell", "codespell", "codespell", ("text",)),
    "trailing-whitespace": ("/pre-commit-hooks", "pre-commit-hooks", "trailing-whitespace-fixer", ("text",)),
    "end-of-file-fixer": ("/pre-commit-hooks", "pre-commit-hooks", "end-of-file-fixer", ("text",)),
    "debug-statements": ("/pre-commit-hooks", "pre-commit-hooks", "debug-statement-hook", ("python",)),
    "check-json": ("/pre-commit-hooks", "pre-commit-hooks", "check-json", ("json",)),
    "check-toml": ("/pre-commit-hooks", "pre-commit-hooks", "check-toml", ("toml",)),
    "check-yaml": ("/pre-commit-hooks", "pre-commit-hooks", "check-yaml", ("yaml",)),
}
# These run with the project's own tool, so they need a project of that kind: its names, the entry and the types.
_OF_A_TOOLCHAIN = {
    "prettier": (("node", "react-native"), "prettier --write --ignore-unknown", ("text",)),
    "go-fmt": (("go",), "gofmt -w", ("go",)),
    "fmt": (("rust",), "cargo fmt --", ("rust",)),
}
_DEFAULT_ARGUMENTS = {"mypy": ["--ignore-missing-imports", "--scripts-are-modules"]}
_LOCAL_LANGUAGES = ("system", "script", "python", "unsupported", "unsupported_script")
# The suite has a gate of its own, and checks have no network.
_NOT_A_CHECK = re.compile(
    r"(?<![\w-])(pytest|unittest|manage\.py test|tox|nox|make test|jest|vitest|mocha|gotestsum)( |$)"
    r"|\b(uv|poetry|pdm) (?!run )|\b(npm|pnpm|yarn|bun|go|cargo|mvnw?|gradlew?|flutter|dart)( run)? "
    r"(test|nextest|verify|install|ci|audit|mod|get|pub|update|fetch)( |$)"
)
_COMMIT_STAGES = {"commit", "pre-commit"}


@dataclass(frozen=True)
class Hook:
    id: str
    argv: tuple[str, ...]
    """This runs at the top of the repository."""
    requirements: tuple[str, ...] = ()
    """These are installed into an environment of the hook's own. Without any, it runs in the project's."""
    takes_files: bool = True
    always_runs: bool = False
    includes: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    all_types: frozenset[str] = frozenset()
    any_type: frozenset[str] = frozenset()
    excluded_types: frozenset[str] = frozenset()
    left_out: str | None = None
    """This says why autofix does not run the hook."""

    def covers(self, top: Path, path: str) -> bool:
        """Tell whether pre-commit would give the hook this file of the checkout at `top`."""
        from identify.identify import tags_from_path  # only projects with hooks load its tables

        types = tags_from_path(str(top / path))
        return (
            all(re.search(pattern, path) for pattern in self.includes)
            and not any(re.search(pattern, path) for pattern in self.excludes)
            and self.all_types <= types
            and not (self.any_type and self.any_type.isdisjoint(types))
            and self.excluded_types.isdisjoint(types)
        )


def read_hooks(tree: Tree, framework: str = "python") -> list[Hook]:
    """Return the hooks that a commit or a push sets off."""
    text = tree.text(CONFIG)
    try:
        config: Any = YAML(typ="base").load(text)  # all as text, for `rev: 22.10`
    except (YAMLError, RecursionError):
        return [Hook("hooks", (), left_out=f"{CONFIG} is not valid YAML")]
    hooks = []
    for repository, entry in _entries(config):
        try:
            hooks.append(_hook(config, repository, entry, text, framework))
        except (ValueError, re.error):  # pre-commit would refuse it too
            hooks.append(Hook(str(entry.get("id")), (), left_out=f"the entry in {CONFIG} is not valid"))
    return hooks


def _entries(config: Any) -> Iterator[tuple[Mapping[str, Any], Mapping[str, Any]]]:
    for repository in _mappings(config, "repos"):
        for entry in _mappings(repository, "hooks"):
            if _stages(config, entry) & {*_COMMIT_STAGES, "push", "pre-push"} and repository.get("repo") != "meta":
                yield repository, entry


def _stages(config: Mapping[str, Any], entry: Mapping[str, Any]) -> set[str]:
    return set(_words(entry.get("stages") or config.get("default_stages"))) or _COMMIT_STAGES


def _hook(
    config: Mapping[str, Any], repository: Mapping[str, Any], entry: Mapping[str, Any], text: str, framework: str
) -> Hook:
    name, address = str(entry.get("id")), str(repository.get("repo")).rstrip("/").removesuffix(".git")
    language = entry.get("language")
    requirements = _words(entry.get("additional_dependencies"))
    types: tuple[str, ...] = ()
    command, left_out = "", None
    if address == "local":
        left_out = None if language in _LOCAL_LANGUAGES else f"autofix runs no local hook of the language {language}"
    elif name in _WELL_KNOWN and re.fullmatch(f".*({_WELL_KNOWN[name][0]})", address, re.I):
        _, package, command, types = _WELL_KNOWN[name]
        version = _version(str(repository.get("rev")), text)
        left_out = None if version else f"the `rev` in {CONFIG} names no released version"
        requirements = [] if language in ("system", "unsupported") else [f"{package}=={version}", *requirements]
    elif name in _OF_A_TOOLCHAIN and framework in _OF_A_TOOLCHAIN[name][0]:
        _, command, types = _OF_A_TOOLCHAIN[name]
        requirements = []
    else:
        left_out = "autofix does not clone hook repositories"
    argv = [] if left_out else shlex.split(str(entry.get("entry", command)))
    if not _stages(config, entry) & _COMMIT_STAGES:
        left_out = "autofix runs only the hooks of the commit stage"
    elif _NOT_A_CHECK.search(" ".join(argv[:5])):
        left_out = "autofix runs no hook that starts tests or installs packages"
    elif not argv and not left_out:
        raise ValueError("The hook has no entry.")
    if argv and str(language).endswith("script"):
        argv[0] = posixpath.join(".", argv[0])
    includes, excludes = (
        tuple(re.compile(str(holder[key])).pattern for holder in (config, entry) if holder.get(key))
        for key in ("files", "exclude")
    )
    return Hook(
        id=name,
        argv=(*argv, *_words(entry.get("args", _DEFAULT_ARGUMENTS.get(name) if command else None))),
        requirements=tuple(requirements),
        takes_files=str(entry.get("pass_filenames")).lower() not in ("false", "no"),
        always_runs=str(entry.get("always_run")).lower() in ("true", "yes"),
        includes=includes,
        excludes=excludes,
        all_types=frozenset(_words(entry.get("types"))),
        any_type=frozenset(_words(entry.get("types_or")) or (() if "types" in entry else types)),
        excluded_types=frozenset(_words(entry.get("exclude_types"))),
        left_out=left_out,
    )


def _version(revision: str, text: str) -> str | None:
    """Return the version that `rev` names. `autoupdate --freeze` writes a commit there, and the tag in a comment."""
    frozen = re.search(rf"""{re.escape(revision)}["']?\s+# *(?:frozen: *)?(\S+)""", text)
    tag = frozen[1] if frozen and re.fullmatch("[0-9a-f]{40}", revision) else revision
    found = re.fullmatch(r"v?(\d+\.[\w.]+)", tag)
    return found[1] if found else None


def _mappings(holder: object, key: str) -> list[Mapping[str, Any]]:
    entries = holder.get(key) if isinstance(holder, Mapping) else None
    return [entry for entry in entries if isinstance(entry, Mapping)] if isinstance(entries, list) else []


def _words(value: object) -> list[str]:
    return [word for word in value if isinstance(word, str)] if isinstance(value, list) else []
