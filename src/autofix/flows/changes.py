"""Show a job's change, or bring it into the user's checkout."""

from autofix.contracts.errors import InputError
from autofix.flows.bench import Bench
from autofix.flows.reports import latest_tree
from autofix.host.git import Git
from autofix.host.text import counted, telling_lines


def tree_of_attempt(bench: Bench, number: int | None) -> str:
    """Attempts count from 1. With no number: the newest state of the change."""
    if number is None:
        return latest_tree(bench, bench.now)
    attempts = bench.attempts()
    if not 1 <= number <= len(attempts):
        raise InputError(
            "unknown_attempt", f"The job has {counted(len(attempts), 'attempt')}. `autofix log` lists them."
        )
    return attempts[number - 1].tree


def apply(bench: Bench) -> list[str]:
    """Write the delivered change into the checkout's files, all or nothing. Returns the paths that it changed."""
    now, store, checkout = bench.now, bench.store, bench.source.checkout
    if not (delivered := now.delivered):
        raise InputError(
            "not_delivered", f"Job {bench.job.id} has delivered nothing. `autofix diff` shows what it has."
        )
    if bench.source.writes_in_place:
        return []
    if not checkout or not checkout.is_dir():
        raise InputError("no_checkout", "The job's source is no checkout on this machine. Use `autofix diff` instead.")
    git, options = Git(checkout), ("apply", "--whitespace=nowarn")
    whole = store.patch(now.spec.origin.base, delivered.tree, binary=True)
    if git.attempt(*options, "--reverse", "--check", stdin=whole).ok:
        return []
    # An earlier round may be in the checkout already.
    for start in (now.spec.origin.base, *(each.tree for each in reversed(now.deliveries))):
        if git.attempt(*options, stdin=store.patch(start, delivered.tree, binary=True)).ok:
            return [change.path for change in store.changes(start, delivered.tree)]
    why = telling_lines(git.attempt(*options, "--check", stdin=whole).output)
    raise InputError(
        "apply_conflict",
        f"The fix does not fit your files, so nothing was changed.\n{why}\n"
        f"Commit your work, then merge it with `git merge {delivered.branch}`.",
    )
