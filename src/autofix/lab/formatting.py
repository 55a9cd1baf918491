"""Run the project's own formatters on a change."""

from autofix.checkout import SandboxedCheckout
from autofix.contracts.errors import EnvironmentFault
from autofix.host.store import EXECUTABLE, FILE, Entry
from autofix.lab.lab import Lab


def formatted(lab: Lab, tree: str, since: str) -> dict[str, Entry]:
    """Return the formatted content of each file that changed since the other tree and that a formatter rewrites."""
    changes = lab.store.changes(since, tree)
    paths = [change.path for change in changes if change.after and change.after.mode in (FILE, EXECUTABLE)]
    if len(paths) > min(policy.max_changed_files for policy in lab.settings.policies):
        return {}
    try:
        lab = lab.serving()
        rewritten = _rewritten(lab, tree, paths)
        # A file that the project itself has not formatted would bury the fix under unrelated lines.
        untidy = _rewritten(lab, lab.base.id, [path for path in rewritten if path in lab.base])
    except EnvironmentFault:
        return {}  # the gates meet the same fault, and report it
    return {path: entry for path, entry in rewritten.items() if path not in untidy}


def _rewritten(lab: Lab, tree: str, paths: list[str]) -> dict[str, Entry]:
    def run(checkout: SandboxedCheckout) -> dict[str, bytes]:
        lab.project.format(checkout, paths)
        lab.hooks.format(checkout, paths)
        files = {path: checkout.tree / path for path in paths if checkout.history}
        return {path: file.read_bytes() for path, file in files.items() if file.resolve() == file and file.is_file()}

    contents = lab.execute(tree, run)[0] if paths else {}
    changes = lab.store.changes(tree, lab.store.with_contents(tree, contents)) if contents else []
    return {change.path: change.after for change in changes if change.after}
