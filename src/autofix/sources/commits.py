"""Make the commit that is delivered: in the user's name, and with their sign-off and signature."""

import itertools
import re
import unicodedata
from collections.abc import Iterator

from autofix.contracts.errors import EnvironmentFault
from autofix.host.git import Git
from autofix.host.store import AUTOFIX_IDENTITY, Store
from autofix.host.text import telling_lines
from autofix.sources.base import DeliveryRequest
from autofix.sources.messages import commit_message


def commit_as_user(git: Git, store: Store, base: str, parent: str, request: DeliveryRequest) -> str:
    """Commit the tree with the settings of `git`. The commit ends up there and in the store, on no branch."""
    copy_objects(store.git, git, store.commit(request.tree, parent, "Candidate"), without=base)
    if not git.optional("var", "GIT_COMMITTER_IDENT"):
        git = git.having(**AUTOFIX_IDENTITY)
    identity = git.text("var", "GIT_COMMITTER_IDENT").rpartition(">")[0] + ">"
    history = store.git.records("log", "-z", "--no-merges", "--max-count=40", "--format=%B", base)
    paths = [change.path for change in store.changes(parent, request.tree)]
    message = commit_message(request.title, request.summary, history, paths)
    sign_off = f"Signed-off-by: {identity}"
    if _is_set(git, "format.signoff") or any(sign_off in text for text in history):
        message += f"\n{sign_off}\n"
    signing = ("--gpg-sign",) if _is_set(git, "commit.gpgsign") else ()  # commit-tree does not look for itself
    done = git.having(GIT_CONFIG_PARAMETERS="'i18n.commitEncoding=UTF-8'").attempt(
        "commit-tree", *signing, "-p", parent, request.tree, stdin=message.encode(errors="replace")
    )
    if not done.ok:
        what = "sign" if signing else "make"
        problem = f"git could not {what} the commit:\n{telling_lines(done.output)}\nFix that, and run `autofix retry`."
        raise EnvironmentFault("commit_failed", problem)
    commit = done.stdout.decode().strip()
    store.git.raw("hash-object", "-w", "-t", "commit", "--stdin", stdin=git.raw("cat-file", "commit", commit))
    return commit


def copy_objects(source: Git, target: Git, commit: str, *, without: str) -> None:
    """Copy a commit's objects. Unlike a fetch, this moves no ref and never makes the target shallow."""
    pack = source.raw("pack-objects", "--revs", "--stdout", "--quiet", stdin=f"{commit}\n^{without}\n".encode())
    target.raw("unpack-objects", "-q", stdin=pack)


def branch_names(request: DeliveryRequest) -> Iterator[str]:
    """Yield names for the fix's branch, without their prefix, best first."""
    letters = unicodedata.normalize("NFKD", request.title).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall("[a-z0-9]+", letters))
    slug = slug if len(slug) <= 40 else slug[:41].rpartition("-")[0]
    name = f"{slug or 'fix'}-{request.job_id[-6:]}"
    yield name
    yield from (f"{name}-{number}" for number in itertools.count(2))


def _is_set(git: Git, key: str) -> bool:
    return git.optional("config", "--type=bool", key) == "true"
