"""Write a delivered fix into the user's files, under the journal that plain folders use."""

from collections.abc import Sequence
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.sources import Delivery, DeliveryStatus
from autofix.host import locks
from autofix.host.git import Git
from autofix.host.home import Home
from autofix.host.store import Store
from autofix.host.text import some
from autofix.sources.folder.journal import APPLY, Journal, RecoveryRequired, folder_key, require_no_unfinished_write
from autofix.sources.folder.steps import SourceChanged, plan
from autofix.sources.merging import Merge, merge

_UNCHANGED = "Nothing was changed."
_PARTLY_WRITTEN = "Your files may hold part of the fix, and your own edits are still in them."


def checkout_around(folder: Path, commit: str) -> Path | None:
    """Find the nearest worktree or clone that holds the folder and has the commit."""
    for root in (folder, *folder.parents):
        # With no protocol allowed, a partial clone of another project does not ask its remote for the commit.
        if (root / ".git").exists() and Git(root).having(GIT_ALLOW_PROTOCOL="").attempt("cat-file", "-e", commit).ok:
            return root
    return None


def apply(git: Git, store: Store, base: str, deliveries: Sequence[Delivery], home: Home) -> list[str]:
    """Merge the last delivery into the files at `git.cwd`, all or nothing. Return the paths that changed."""
    root, job = git.cwd, store.path.parent.resolve()
    journal = Journal(root, job / "backups" / f"{APPLY}{folder_key(root)}", f"{APPLY}{job.name}")
    with locks.hold(home.locks / folder_key(root)):
        state = _recover(journal)
        require_no_unfinished_write(root)
        merged = merge(git, store, base, [delivery.tree for delivery in deliveries])
        if merged.conflicts:
            listed = "".join(f"  {conflict}\n" for conflict in merged.conflicts)
            remedy = _how_to_merge(git, deliveries[-1], job.name)
            raise InputError("apply_conflict", f"The fix does not fit the files in {root}:\n{listed}{state} {remedy}")
        if merged.changes:
            _write(journal, merged, state)
    return [change.path for change in merged.changes]


def _recover(journal: Journal) -> str:
    """Undo an `apply` that was cut short. Return a sentence about the state that this leaves the files in."""
    try:
        was_undone = journal.is_unfinished and journal.settle() is DeliveryStatus.ROLLED_BACK
        state = "An earlier `apply` that was cut short has been undone." if was_undone else _UNCHANGED
    except RecoveryRequired:
        # Each file is either as it was or cleanly merged, so merging again finishes the work.
        state = f"An earlier `apply` was cut short. {_PARTLY_WRITTEN}"
    journal.discard()
    return state


def _write(journal: Journal, merged: Merge, state: str) -> None:
    try:
        journal.write(plan(journal.root, merged.changes), merged.contents.__getitem__)
    except BaseException as error:
        try:
            if journal.settle() is DeliveryStatus.DELIVERED:
                return
        except RecoveryRequired as failure:
            message = f"Writing to {journal.root} stopped and could not be undone: {failure.cause}. {_PARTLY_WRITTEN}"
            remedy = f"The replaced files are in {journal.backup}. Run `autofix apply` again to finish."
            raise EnvironmentFault(failure.reason_code, f"{message} {remedy}") from error
        if isinstance(error, SourceChanged):
            message = f"In {journal.root}, {some(error.paths)} is in the way of the fix or was saved just now."
            raise InputError("apply_conflict", f"{message} {state} Check it, and run `autofix apply` again.") from error
        if isinstance(error, OSError):
            message = f"Cannot write {journal.place_of(error)}: {error.strerror}. {state}"
            remedy = "Fix that, and run `autofix apply` again."
            raise EnvironmentFault("write_back_failed", f"{message} {remedy}") from error
        raise


def _how_to_merge(git: Git, delivery: Delivery, job_id: str) -> str:
    if delivery.branch and git.optional("rev-parse", "--verify", f"refs/heads/{delivery.branch}") == delivery.commit:
        return f"Commit your work, then merge the fix with `git merge {delivery.branch}`."
    return f"`autofix diff --job {job_id}` shows the fix, to merge by hand."
