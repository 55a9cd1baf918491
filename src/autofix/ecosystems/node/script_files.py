"""Find a checkout's scripts, and the test files that a runner without settings of its own is told to run."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from autofix.ecosystems.node.globs import glob_regex
from autofix.ecosystems.node.roles import SCRIPT
from autofix.host.files import under

_NODE_TEST_FILE = re.compile(rf"((?>.*?(?<![^/])test/).*|(.*/)?(test|test-[^/]*|[^/]*[._-]test)){SCRIPT}")


def files_to_run(runner: str, arguments: Sequence[str], folder: Path, *, with_typescript: bool) -> list[Path]:
    found: list[Path] = []
    for pattern in (pattern for word in arguments or (".",) for pattern in _alternatives(word)):
        for name in _matching(pattern, folder) or _matching(f"{pattern}.js", folder):
            path = Path(os.path.normpath(folder / name))
            if path.is_dir() and runner == "node":
                found.append(path / "index.js")
            elif path.is_dir():
                found += [it for it in scripts_under(path) if _NODE_TEST_FILE.fullmatch(os.path.relpath(it, folder))]
            elif "node_modules" not in Path(name).parts:
                found.append(path)
    runs_typescript = bool(arguments) or with_typescript
    return [path for path in dict.fromkeys(found) if path.is_file() and (runs_typescript or path.suffix.endswith("js"))]


def _matching(pattern: str, folder: Path) -> list[str]:
    if "**" not in pattern:
        return sorted(glob.glob(pattern, root_dir=folder))  # noqa: PTH207
    # Python's own `**` would walk through all of node_modules.
    paths = (os.path.relpath(file, folder) for file in scripts_under(folder))
    return [path for path in paths if re.fullmatch(glob_regex(pattern), path)]


def _alternatives(pattern: str) -> list[str]:
    found = re.search(r"\{([^{},]*,[^{}]*)\}|[@+]\(([^()]*)\)", pattern)
    if not found:
        return [pattern]
    choices = re.split("[,|]", found[1] or found[2])
    return [full for choice in choices for full in _alternatives(pattern.replace(found[0], choice, 1))]


def scripts_under(folder: Path) -> list[Path]:
    found = under(folder, lambda it: it.name == "node_modules" or it.name.startswith("."))
    return sorted(file for file in found if re.search(rf"(?<!\.d){SCRIPT}$", file.name))
