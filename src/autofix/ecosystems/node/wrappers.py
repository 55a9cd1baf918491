"""Find `node:test` behind a program that only starts it, from what the test files import."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace

from autofix.contracts.roles import Role
from autofix.ecosystems.node.packages import NodePackage
from autofix.ecosystems.node.recognition import recognise
from autofix.ecosystems.node.roles import SCRIPT, role_of
from autofix.ecosystems.node.scripts import NodeStep

_WRAPPERS = ("bnt", "borp", "glob", "node-test", "ts-node-test")
_IMPORTS_NODE_TEST = re.compile(r"""(?:from|require\s*\()\s*['"]node:test['"]""")
_STARTS_NODE_TEST = re.compile(r"""['"` ]--test['"` ]|\brun\b[^;\n]{0,200}['"]node:test['"]""")


def see_through_wrapper(
    package: NodePackage, steps: list[NodeStep], may_run_tests: Callable[[NodeStep], bool]
) -> list[NodeStep]:
    """Replace the step that starts `node:test` with a direct call, unless another step names a runner."""
    if any((call := recognise(step)) and call.runner != "node" for step in steps):
        return steps
    wrapper = next((step for step in steps if may_run_tests(step) and _is_wrapper(package, step)), None)
    if not wrapper or not (patterns := _test_patterns(NodePackage(package.tree, wrapper.folder))):
        return steps
    needs_loader = any(pattern.endswith("ts") for pattern in patterns) and package.can_use("tsx")
    env = {"NODE_ENV": "test", **wrapper.env} if wrapper.program == "bnt" else wrapper.env
    direct = replace(
        wrapper, argv=("tsx" if needs_loader else "node", "--test", *patterns), env=env, replaces_wrapper=True
    )
    return [direct if step is wrapper else step for step in steps]


def _is_wrapper(package: NodePackage, step: NodeStep) -> bool:
    here = NodePackage(package.tree, step.folder)
    scripts = [word for word in step.argv[:3] if re.search(rf"({SCRIPT}|\.sh)$", word) and here.has(word)]
    return step.program in _WRAPPERS or any(_STARTS_NODE_TEST.search(here.text(word)) for word in scripts)


def _test_patterns(package: NodePackage) -> list[str]:
    """Return globs for the files that import `node:test`, wide enough to match a new file of the same kind."""
    patterns = set()
    for path in (posixpath.relpath(path, package.folder) for path in package.tree.under(package.folder)):
        text = package.text(path) if role_of(path) is Role.TEST else ""
        if _IMPORTS_NODE_TEST.search(text) and not _STARTS_NODE_TEST.search(text):
            marked = re.search(rf"\.(test|spec){SCRIPT}$", path)
            folder, suffix = posixpath.dirname(path), posixpath.splitext(path)[1]
            patterns.add(f"**/*{marked[0]}" if marked else f"{folder}/*{suffix}" if folder else path)
    return sorted(patterns)
