"""Decide whether what set-up built from one tree is also what it would build from another."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from functools import lru_cache

from autofix.checkout import Environment
from autofix.contracts.roles import Role
from autofix.ecosystems.base import Project
from autofix.ecosystems.kit.file_reads import ARCHIVE, VERSION_LINE
from autofix.ecosystems.python.known_packages import PLUGIN_WORDS
from autofix.host.store import EXECUTABLE, FILE, Store
from autofix.host.tree import Tree
from autofix.languages.prose import is_prose


def build_digest(project: Project, environment: Environment, tree: Tree) -> str:
    """Hash all that set-up looked at when it made this environment, as this tree has it."""
    used = set(environment.built_from)
    versions = [VERSION_LINE.findall(tree.text(path)) for path in environment.version_from if path in tree]
    contents = {path: (entry.mode, entry.oid) for path in used if (entry := tree.entries.get(path))}
    seen = [versions, contents, _names_seen(project, used, tree) if used else []]
    if environment.optional_imports:
        imported = _imports(tree)
        wanted = (name for name in environment.optional_imports if name in imported)
        seen.append([name for name in wanted if any(project.role(path).is_test_side for path in imported[name])])
    return hashlib.sha256(json.dumps(seen, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class _TestFiles:
    """The Python files of a tree that have "test" in their path. Most trees of a job have the same ones."""

    digest: str
    store: Store = field(compare=False)
    tree: str = field(compare=False)


def _imports(tree: Tree) -> dict[str, list[str]]:
    """Map each module or plugin to the test files that use it."""
    listed = [(path, entry.oid) for path, entry in tree.entries.items() if path.endswith(".py") and "test" in path]
    return _imports_in(_TestFiles(hashlib.sha256(json.dumps(listed).encode()).hexdigest(), tree.store, tree.id))


@lru_cache(8)
def _imports_in(tests: _TestFiles) -> dict[str, list[str]]:
    pattern = r"""^[[:space:]]*(from|import) +[[:alnum:]_]+|importorskip\(["'][[:alnum:]_]+"""
    pattern += "".join(f"|{re.escape(word)}" for word in PLUGIN_WORDS)
    git = tests.store.git.having(GIT_LITERAL_PATHSPECS="0")
    lines = git.raw("grep", "-I", "-z", "-o", "-E", "-e", pattern, tests.tree, "--", "*test*.py", or_status=1)
    found: dict[str, list[str]] = {}
    row = re.compile(r"(?m)^[^:\n]*:([^\0]{0,1000})\0.*?(?<![\w.])([\w.]+)\n")
    for path, module in row.findall(lines.decode(errors="replace")):
        found.setdefault(module.lower(), []).append(path)
    return found


def _names_seen(project: Project, used: set[str], tree: Tree) -> list[str]:
    """List the files whose presence may affect the build. A new test or text affects only a build that reads such."""
    sources = used.intersection(tree.entries).difference(project.environment_inputs(tree))
    sources = {path for path in sources if not ARCHIVE.search(path)}  # a packed dependency looks for nothing
    reads_tests = any(project.role(path) is Role.TEST for path in sources)
    reads_prose = any(map(is_prose, sources))
    folders = {folder for path in used for folder in folders_of(path)}
    names = set()
    for path, entry in tree.entries.items():
        # To look for a file that is not there leaves no trace, so a build that reads sources may depend on any name.
        if sources or f"{path}/" in folders:
            seen = [path if entry.mode in (FILE, EXECUTABLE) else f"{path} {entry.oid}"]  # a link or a submodule
        else:
            steps = [*folders_of(path), path]
            seen = [name for folder, name in zip(["./", *steps], steps, strict=False) if folder in used]
        if seen and (reads_tests or project.role(path) is not Role.TEST) and (reads_prose or not is_prose(path)):
            names.update(seen)
    return sorted(names)


def folders_of(path: str) -> list[str]:
    return [path[: index + 1] for index, letter in enumerate(path) if letter == "/"]
