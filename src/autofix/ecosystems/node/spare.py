"""Do without a development tool that cannot be downloaded, if the tests have no use for it."""

import json
import re
from collections.abc import Callable, Iterator

from autofix.ecosystems.node.packages import MANIFEST, Package
from autofix.ecosystems.node.plan import Plan
from autofix.ecosystems.node.roles import SCRIPT
from autofix.ecosystems.site import Site
from autofix.host import files
from autofix.host.process import Completed

# npm's words for a repository that it cannot reach, and for a version that is gone. A grant helps with neither.
UNOBTAINABLE = re.compile(r"^npm (error|ERR!) (command git |code ETARGET)", re.M)


def leave_out_unobtainable(site: Site, top: Package, plan: Plan, fetch: Callable[..., Completed]) -> list[str]:
    """Take them out of the copy's manifest, which goes back to the tree's after set-up, and name them."""
    path = site.tree / top.path(MANIFEST)
    manifest = json.loads(path.read_bytes())
    wanted = manifest.get("devDependencies", {})
    trial = site.temp / "trial"
    trial.mkdir()

    def is_unobtainable(name: str) -> bool:
        files.write_atomically(trial / MANIFEST, json.dumps({"devDependencies": {name: wanted[name]}}))
        words = ["npm", "install", "--dry-run", "--prefer-offline", "--legacy-peer-deps", "--ignore-scripts"]
        return bool(UNOBTAINABLE.search(fetch(words, cwd=trial).output))

    left_out = [name for name in _unused_by_tests(top, plan) if name in wanted and is_unobtainable(name)]
    manifest["devDependencies"] = {name: version for name, version in wanted.items() if name not in left_out}
    files.write_atomically(path, json.dumps(manifest))
    return left_out


def _unused_by_tests(top: Package, plan: Plan) -> Iterator[str]:
    steps = (*plan.builds, *plan.preparation, *(invocation.step for invocation in plan.invocations))
    words = {part for step in steps for word in step.argv for part in (word, word.partition("/")[0])}
    for path in top.tree.under(top.folder):
        if re.search(f"{SCRIPT}$", path):
            words.update(re.findall(r"""['"]((?:@[\w.-]+/)?[\w.-]+)['"/]""", top.tree.text(path)))
    return (name for name in top.table("devDependencies") if name not in words)
