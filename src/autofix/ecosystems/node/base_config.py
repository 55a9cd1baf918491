"""Run a tree's tests and checks under the base commit's configuration."""

import json
import posixpath
import re
from collections.abc import Sequence
from itertools import pairwise

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.node.packages import MANIFEST, NodePackage
from autofix.ecosystems.node.plan import NodePlan
from autofix.ecosystems.node.roles import RUNNER_CONFIGURATION
from autofix.host.parsing import parse_object

_MANIFEST_KEYS = ("scripts", "jest", "mocha", "tap", "ava")
_CHECK_KEYS = ("eslintConfig", "eslintIgnore", "xo", "standard", "semistandard", "prettier", "stylelint", "tsd")
_CHECK_SETTINGS = re.compile(
    r"[tj]sconfig[\w.-]*\.json|biome\.jsonc?|\.(flow|xo-)config.*"
    r"|\.(eslint|oxlint|prettier|stylelint|jshint)(rc.*|ignore)|(eslint|oxlint|prettier|stylelint|xo)\.config\..*"
    r"|eslint-suppressions\.json"
)


def named_configuration(plan: NodePlan) -> set[str]:
    """Return the files that the test script passes to the runner as its configuration."""
    named = set()
    for invocation in plan.invocations:
        words = [part for word in invocation.arguments for part in word.split("=", 1)]
        flags = ("--config", "--opts") if invocation.runner == "mocha" else ("--config", "-c")
        names = [value for flag, value in pairwise(words) if flag in flags]
        named |= {posixpath.normpath(posixpath.join(invocation.step.folder, name)) for name in names}
    return named


def base_configuration(checkout: SandboxedCheckout, package: NodePackage, plan: NodePlan) -> dict[str, bytes | None]:
    """Return the content that each file of runner settings must have during a run. None is for no such file."""
    owners = dict.fromkeys((package, package.workspace, *package.members))
    paths = named_configuration(plan)
    runs_vitest = any(it.runner == "vitest" for it in plan.invocations)
    for owner in owners:
        uses_vite = runs_vitest and not owner.files_like(r"vitest\.config.*")
        folders = (owner.folder, owner.path("test"))
        present = [path.name for folder in folders for path in (checkout.tree / folder).glob("*")]
        names = {*present, *(posixpath.basename(path) for path in owner.tree.under(owner.folder))}
        wanted = [n for n in names if RUNNER_CONFIGURATION.fullmatch(n) or (uses_vite and n.startswith("vite.config."))]
        paths |= {posixpath.normpath(posixpath.join(folder, name)) for folder in folders for name in wanted}
    contents = {path: package.tree.read(path) for path in paths if path not in package.tree or package.tree.read(path)}
    return contents | {owner.path(MANIFEST): _manifest(checkout, owner) for owner in owners}


def base_check_settings(
    checkout: SandboxedCheckout, package: NodePackage, changed: Sequence[str]
) -> dict[str, bytes | None]:
    """Return the base's content for each file in which the change edits a linter's or a type checker's settings."""
    contents = {}
    for path in changed:
        folder, name = posixpath.split(path)
        if _CHECK_SETTINGS.fullmatch(name) and (checkout.tree / folder).is_dir():
            contents[path] = package.tree.read(path)
        elif name == MANIFEST and checkout.read(path):
            contents[path] = _manifest(checkout, NodePackage(package.tree, folder or "."), _CHECK_KEYS)
    return {path: content for path, content in contents.items() if content != checkout.read(path)}


def _manifest(checkout: SandboxedCheckout, base: NodePackage, keys: Sequence[str] = _MANIFEST_KEYS) -> bytes | None:
    """Return the tree's package.json, which may be part of the fix, with the base's values for these keys."""
    current = checkout.read(base.path(MANIFEST))
    manifest = parse_object((current or b"").decode("utf-8-sig", errors="replace"))
    if all(manifest.get(key) == base.manifest.get(key) for key in keys):
        return current
    kept = {key: value for key, value in manifest.items() if key not in keys}
    return json.dumps(kept | {key: base.manifest[key] for key in keys if key in base.manifest}).encode()
