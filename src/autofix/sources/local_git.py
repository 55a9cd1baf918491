"""A Git repository on this machine. A delivery adds one branch and touches nothing else."""

from contextlib import nullcontext
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.sources import CommitRange, Delivery, DeliveryStatus, Origin, SourceKind
from autofix.host.git import Git, download_missing_files, is_partial_clone
from autofix.host.home import Home
from autofix.host.store import Store
from autofix.host.text import some
from autofix.sources.base import DeliveryRequest
from autofix.sources.commits import branch_names, commit_as_user, copy_objects
from autofix.sources.working_tree import WorkingTree, working_tree

# Enough to learn the style of its commit messages. A version taken from git may need more: see `_depth`.
HISTORY = 50


class LocalGit:
    kind = SourceKind.LOCAL_GIT
    writes_in_place = False

    def __init__(self, location: str, _: Home) -> None:
        self.location = location
        self.checkout: Path | None = Path(location)

    @property
    def git(self) -> Git:
        if not Path(self.location, ".git").exists():
            message = f"The repository {self.location} is gone. Put it back, and run `autofix retry`."
            raise EnvironmentFault("source_lost", message)
        return Git(Path(self.location))

    def uncommitted(self) -> list[str]:
        records = self.git.records("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
        return [record[3:] for record in records]

    def remotes(self) -> dict[str, str]:
        """Return the remotes' URLs by name, as git would use them."""
        return {name: self.git.text("remote", "get-url", "--", name) for name in self.git.text("remote").splitlines()}

    def remote_name_of(self, ref: str | None) -> str | None:
        """Return what a branch is called on its remote."""
        if ref is None:
            return None
        name = ref.split("/", 2)[2]
        if ref.startswith("refs/remotes/"):
            return name.partition("/")[2]
        return (self.git.optional("config", f"branch.{name}.merge") or name).removeprefix("refs/heads/")

    def take(self, folder: Path, base: str | None) -> tuple[Store, Origin]:
        return self._take(folder, self.resolve(base or "HEAD"), self._branch_named(base or "HEAD"))

    def take_branch(self, folder: Path, base: str, head: str) -> tuple[Store, Origin, CommitRange]:
        """Copy the change from the merge base of two revisions to the second into a new store, as `take` does."""
        head_commit = self.resolve(head)
        fork = self.git.optional("merge-base", self.resolve(base), head_commit)
        if not fork:
            shallow = self.git.text("rev-parse", "--is-shallow-repository") == "true"
            remedy = "This clone is shallow: run `git fetch --unshallow`." if shallow else "Check --base."
            raise InputError("no_merge_base", f"{base} and {head} have no commit in common. {remedy}")
        commits = tuple(self.git.text("rev-list", head_commit, f"^{fork}").split())
        store, origin = self._take(folder, fork, self._branch_named(base))
        copy_objects(self.git, store.git, head_commit, without=fork)
        store.git.raw("update-ref", "refs/autofix/head", head_commit)
        return store, origin, CommitRange(head=head_commit, commits=commits)

    def take_working_tree(self, store: Store, head: str, already_read: WorkingTree | None) -> str:
        """Copy the files as they are now, untracked ones included, into a store that has `head`. Return their tree."""
        with nullcontext(already_read) if already_read else working_tree(self.git) as (git, tree):
            copy_objects(git, store.git, tree, without=f"{head}^{{tree}}")
        return tree

    def resolve(self, revision: str) -> str:
        if commit := self._commit(revision):
            return commit
        if not self._commit("HEAD"):
            raise InputError("no_commit", f"{self.location} has no commit yet. Commit the project first.")
        close = (f"refs/remotes/*/{revision}", "refs/heads/main", "refs/heads/master")
        known = self.git.text("for-each-ref", "--format=%(refname:short)", *close).split()
        remedy = f"Did you mean {' or '.join(known)}?" if known else "`git branch --all` lists the branches."
        raise InputError("unknown_revision", f"{self.location} has no revision {revision!r}. {remedy}")

    def tip(self, store: Store, origin: Origin) -> str | None:
        tip = origin.base_branch and self._commit(origin.base_branch)
        if tip and tip != origin.base:
            copy_objects(self.git, store.git, tip, without=origin.base)
        return tip or None

    def prepare(self, store: Store, origin: Origin, request: DeliveryRequest) -> Delivery:
        earlier = request.earlier
        if earlier and earlier.tree == request.tree:
            return earlier
        parent = earlier.commit if earlier and earlier.commit else origin.base
        commit = commit_as_user(self.git, store, origin.base, parent, request)
        return Delivery(tree=request.tree, commit=commit, parent=parent, branch=self._branch_for(request, parent))

    def deliver(self, store: Store, origin: Origin, delivery: Delivery) -> Delivery:
        assert delivery.commit
        ref = f"refs/heads/{delivery.branch}"
        if (current := self._commit(ref)) != delivery.commit:
            copy_objects(store.git, self.git, delivery.commit, without=origin.base)
            self._clear_our_lock(ref, delivery.commit)
            expected = (current and delivery.parent) or ""
            self.git.raw("update-ref", "-m", "autofix", ref, delivery.commit, expected)
        return delivery.model_copy(update={"status": DeliveryStatus.DELIVERED})

    def _take(self, folder: Path, commit: str, branch: str | None) -> tuple[Store, Origin]:
        store = Store.create(folder, self.git.text("rev-parse", "--show-object-format"))
        download_missing_files(self.git, commit)
        wanted = [f"{commit}:refs/autofix/base"]
        try:
            store.fetch(self.git.cwd, wanted, self._depth(commit))
        except EnvironmentFault:
            self._require_files_of(commit)
            store.fetch(self.git.cwd, wanted, 1)  # the clone may lack only files of older commits
        known = set(store.git.text("rev-list", commit).split())
        listing = self.git.text("for-each-ref", "--format=%(refname) %(objectname) %(*objectname)", "refs/tags")
        tags = [name for name, *targets in map(str.split, listing.splitlines()) if targets[-1] in known]
        if tags:
            store.fetch(self.git.cwd, [f"{tag}:{tag}" for tag in tags[-200:]])
        return store, Origin(kind=self.kind, location=self.location, base=commit, base_branch=branch)

    def _require_files_of(self, commit: str) -> None:
        listing = self.git.text("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", commit)
        if lost := {line.removeprefix("?") for line in listing.split()}:
            records = (record.split(maxsplit=3) for record in self.git.records("ls-tree", "-r", "-z", commit))
            names = some(path for _, _, oid, path in records if oid in lost)
            message = f"{self.location} lacks the content of {names} in {commit[:12]}. Clone the repository again."
            raise EnvironmentFault("clone_incomplete", message)

    def _depth(self, commit: str) -> int:
        if is_partial_clone(self.git):
            return 1  # a partial clone does not have its history's files
        tag = self.git.optional("describe", "--tags", "--abbrev=0", commit)
        distance = int(self.git.text("rev-list", "--count", commit, f"^refs/tags/{tag}")) if tag else 0
        return max(HISTORY, distance + 1)

    def _commit(self, revision: str) -> str | None:
        return self.git.optional("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def _branch_named(self, revision: str) -> str | None:
        name = self.git.optional("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", revision)
        return name if name and name.startswith(("refs/heads/", "refs/remotes/")) else None

    def _branch_for(self, request: DeliveryRequest, parent: str) -> str:
        """Reuse the last round's branch, unless moving it would change a checkout or drop the user's commits."""
        if request.earlier and (name := request.earlier.branch):
            in_use = self.git.text("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{name}")
            if self._commit(f"refs/heads/{name}") == parent and not in_use:
                return name
        # Git cannot have both a branch `autofix` and branches below it.
        prefix = "autofix-" if self._commit("refs/heads/autofix") else "autofix/"
        return next(prefix + name for name in branch_names(request) if not self._commit(f"refs/heads/{prefix}{name}"))

    def _clear_our_lock(self, ref: str, commit: str) -> None:
        """Remove the lock that a killed `update-ref` left, which is empty or holds our commit."""
        lock = Path(self.location, self.git.text("rev-parse", "--git-path", f"{ref}.lock"))
        if lock.is_file() and lock.read_text().strip() in ("", commit):
            lock.unlink()
