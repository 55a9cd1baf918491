"""Show a job's change, or bring it into the user's checkout."""

from pathlib import Path

from autofix.contracts.errors import InputError
from autofix.contracts.sources import DeliveryStatus
from autofix.host.git import Git
from autofix.host.text import counted
from autofix.runtime.context import JobContext
from autofix.sources import applying


def tree_of_attempt(context: JobContext, number: int | None) -> str:
    """Return the tree of an attempt, counted from 1, or with no number the latest tree."""
    if number is None:
        return context.last_tree(context.read_view())
    attempts = context.attempts()
    if not 1 <= number <= len(attempts):
        message = f"The job has {counted(len(attempts), 'attempt')}. `autofix log` lists them."
        raise InputError("unknown_attempt", message)
    return attempts[number - 1].tree


def apply(context: JobContext, typed_in: Path) -> tuple[Path, list[str]]:
    """Write the delivered change into the user's files, all or nothing. Return the folder and the changed paths."""
    view, store = context.read_view(), context.store
    base = view.spec.origin.base
    deliveries = [each for each in view.deliveries if each.status is DeliveryStatus.DELIVERED]
    if not deliveries:
        message = f"Job {context.job.id} has delivered nothing. `autofix diff` shows what it has."
        raise InputError("not_delivered", message)
    is_plain_folder = context.source.writes_in_place
    root = (None if is_plain_folder else applying.checkout_around(typed_in, base)) or context.source.checkout
    if not root or not (root.is_dir() if is_plain_folder else (root / ".git").exists()):
        remedy = "Run `autofix apply` in a clone that has the job's base commit, or use `autofix diff`."
        raise InputError("no_checkout", f"The job's source is no checkout on this machine. {remedy}")
    root = root.resolve()
    # A plain folder has no repository, so the store's reads it, byte for byte.
    git = Git(root, store.git.variables).having(GIT_WORK_TREE=root) if is_plain_folder else Git(root)
    return root, applying.apply(git, store, base, deliveries, context.home)
