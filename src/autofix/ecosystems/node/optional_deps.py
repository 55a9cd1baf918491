"""Do without a development tool that cannot be downloaded, if the tests have no use for it."""

import json
import re
from collections.abc import Container, Iterator
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.node.packages import MANIFEST, NodePackage
from autofix.ecosystems.node.plan import NodePlan
from autofix.ecosystems.node.roles import SCRIPT
from autofix.host import files

# npm's words for a repository that it cannot reach, and for a version that is gone. A grant helps with neither.
UNOBTAINABLE = re.compile(r"^npm (error|ERR!) (command git |code ETARGET)", re.M)
# Both are NAME@VERSION. A package that could not be fetched has no version.
_PLACED = re.compile(r"placeDep \S+ (?P<package>\S+) \w+ for: (?P<asker>\S*) want: ")


def log_folder(checkout: SandboxedCheckout) -> Path:
    return checkout.temp / "npm-logs"


def leave_out_unobtainable(checkout: SandboxedCheckout, top: NodePackage, plan: NodePlan) -> list[str]:
    """Remove such tools from the copy's package.json, which is restored after set-up, and return their names."""
    path = checkout.tree / top.path(MANIFEST)
    manifest = json.loads(path.read_bytes())
    wanted = manifest.get("devDependencies", {})
    log = "".join(file.read_text(errors="replace") for file in log_folder(checkout).glob("*.log"))
    files.remove(log_folder(checkout))
    left_out = sorted(_needing_the_unobtainable(log, wanted).intersection(_unused_by_tests(top, plan)))
    manifest["devDependencies"] = {name: version for name, version in wanted.items() if name not in left_out}
    files.write_atomically(path, json.dumps(manifest))
    return left_out


def _needing_the_unobtainable(log: str, tools: Container[str]) -> set[str]:
    """Find the tools that need a package that npm could not get. Its error names only the first; its log has all."""
    asked_by = {found["package"]: found["asker"] for found in _PLACED.finditer(log)}
    pending = [package for package in asked_by if package.endswith("@")]
    needing = set()
    while pending:
        package = pending.pop()
        if (name := package.rpartition("@")[0]) in tools:
            needing.add(name)
        elif package in asked_by:
            pending.append(asked_by.pop(package))
    return needing


def _unused_by_tests(top: NodePackage, plan: NodePlan) -> Iterator[str]:
    steps = (*plan.builds, *plan.preparation, *(invocation.step for invocation in plan.invocations))
    words = {part for step in steps for word in step.argv for part in (word, word.partition("/")[0])}
    for path in top.tree.under(top.folder):
        if re.search(f"{SCRIPT}$", path):
            words.update(re.findall(r"""['"]((?:@[\w.-]+/)?[\w.-]+)['"/]""", top.tree.text(path)))
    return (name for name in top.table("devDependencies") if name not in words)
