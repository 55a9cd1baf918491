"""Copy the change that `verify` is asked about, a branch or the working tree, into a job's store."""

from pathlib import Path

from pathspec import GitIgnoreSpec

from autofix.contracts.errors import InputError
from autofix.contracts.progress import Progress
from autofix.contracts.reports import BugReport
from autofix.contracts.sources import CommitRange, Origin
from autofix.host.store import Store
from autofix.host.text import plain, shorten, some
from autofix.proof.gates.policy import PROTECTED, SETTINGS_OF_TOOLS
from autofix.sources.local_git import LocalGit
from autofix.sources.working_tree import WorkingTree, default_base

_MOST_MESSAGES, _LONGEST_REPORT = 50, 100_000


def take_change(
    source: LocalGit,
    folder: Path,
    base: str | None,
    head: str | None,
    progress: Progress,
    already_read: WorkingTree | None,
) -> tuple[Store, Origin, CommitRange]:
    """With neither `base` nor `head`, the change is the working tree as it is. Otherwise it holds only commits."""
    is_working_tree = not (base or head)
    base = base or default_base(source.git, source.resolve(head) if head else "HEAD")
    store, origin, change = source.take_branch(folder, base, head or "HEAD")
    if is_working_tree:
        change = _with_uncommitted_files(
            store, change, source.take_working_tree(store, change.head, already_read), progress
        )
    left_out = [] if head or is_working_tree else source.uncommitted()
    if not store.changes(origin.base, change.head):
        since = base.removeprefix("refs/heads/").removeprefix("refs/remotes/")
        if is_working_tree:
            problem = f"Your files are the same as in {since}, so there is no fix to check."
            raise InputError("no_change", f"{problem} For the last commit, run `autofix verify --base HEAD~1`.")
        remedy = "Leave out --base to check uncommitted work." if left_out else "Name the fix's branch with --head."
        raise InputError("no_change", f"{head or 'HEAD'} changes nothing since {since}. {remedy}")
    if left_out:
        progress.say(f"Uncommitted changes are not checked: {some(left_out, 5)}. Leave out --base to include them.")
    return store, origin, change


def report_from_commits(store: Store, change: CommitRange) -> BugReport | None:
    """Return the messages of the change's commits as its report, newest first."""
    commits = change.commits[:_MOST_MESSAGES]
    log = store.git.raw("log", "--no-walk=unsorted", "--format=%B", *commits) if commits else b""
    text = shorten(plain(log.decode(errors="replace")).strip(), _LONGEST_REPORT)
    return BugReport(text=text) if text else None


def _with_uncommitted_files(store: Store, change: CommitRange, tree: str, progress: Progress) -> CommitRange:
    # People keep these in a checkout without committing them, and no fix may add them.
    settings = GitIgnoreSpec.from_lines(word for kind in SETTINGS_OF_TOOLS for word in PROTECTED[kind].split())
    new = (each.path for each in store.changes(change.head, tree) if not each.before)
    if left_out := [path for path in new if settings.match_file(path.lower())]:
        progress.say(f"Not taken as part of the fix: {some(left_out, 5)}")
    tree = store.overlay(tree, dict.fromkeys(left_out))
    if tree == store.tree_of(change.head):
        return change
    head = store.commit(tree, change.head, "Uncommitted changes")
    store.git.raw("update-ref", "refs/autofix/head", head)
    return CommitRange(head=head, commits=change.commits, is_uncommitted=True)
