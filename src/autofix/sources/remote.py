"""A repository at a URL, read through a cached mirror. A delivery adds a branch to the job's own store."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from autofix.config.load import load_user_config
from autofix.contracts.errors import AutofixError, InputError
from autofix.contracts.forges import PullRequest
from autofix.contracts.sources import CommitRange, Delivery, DeliveryStatus, Origin, SourceKind
from autofix.forges import connect
from autofix.forges.base import Forge
from autofix.forges.transport import Transport
from autofix.forges.urls import UnknownForge, check_remote, is_url, repository_at
from autofix.host import files, locks
from autofix.host.git import Git
from autofix.host.home import Home
from autofix.host.store import Store
from autofix.sources.base import DeliveryRequest
from autofix.sources.local_git import LocalGit

T = TypeVar("T")


class Remote(LocalGit):
    kind = SourceKind.REMOTE

    def __init__(self, location: str, home: Home) -> None:
        self._listed = load_user_config(home.config_file).forges
        check_remote(location, self._listed)
        self.location = location.strip().rstrip("/")
        self.checkout = None
        name = hashlib.sha256(self.location.removesuffix(".git").encode()).hexdigest()[:16]
        self._mirror = home.cache / "mirrors" / f"{name}.git"
        self._mirror_git = Git(self._mirror).having(GIT_DIR=self._mirror)

    @property
    def git(self) -> Git:
        if not (self._mirror / "complete").exists():
            self._update()
        return self._mirror_git

    def remotes(self) -> dict[str, str]:
        return {"origin": self.location}

    def uncommitted(self) -> list[str]:
        return []

    def take(self, folder: Path, base: str | None) -> tuple[Store, Origin]:
        return self._from_updated_mirror(partial(super().take, folder, base))

    def take_branch(self, folder: Path, base: str, head: str) -> tuple[Store, Origin, CommitRange]:
        return self._from_updated_mirror(partial(super().take_branch, folder, base, head))

    def take_pull(self, folder: Path, forge: Forge, pull: PullRequest) -> tuple[Store, Origin, CommitRange]:
        """Copy a pull request through the forge's ref for it, which needs no access to a fork."""

        def take() -> tuple[Store, Origin, CommitRange]:
            if not self._commit(pull.head_commit):
                raise InputError("pull_request_moved", f"{pull.url} is being pushed to. Run the command again.")
            return LocalGit.take_branch(self, folder, f"refs/heads/{pull.base_branch}", pull.head_commit)

        return self._from_updated_mirror(take, forge.pull_ref.format(pull.number))

    def tip(self, store: Store, origin: Origin) -> str | None:
        return self._from_updated_mirror(partial(super().tip, store, origin))

    def deliver(self, store: Store, origin: Origin, delivery: Delivery) -> Delivery:
        assert delivery.commit
        ref = f"refs/heads/{delivery.branch}"
        (store.path / f"{ref}.lock").unlink(missing_ok=True)  # left by a killed run
        store.git.raw("update-ref", ref, delivery.commit)
        return delivery.model_copy(update={"status": DeliveryStatus.DELIVERED})

    def _branch_for(self, request: DeliveryRequest, parent: str) -> str:
        return (request.earlier and request.earlier.branch) or super()._branch_for(request, parent)

    @cached_property
    def _transport(self) -> Transport:
        with suppress(UnknownForge):  # any git server will do, with the user's own credential helpers
            if is_url(self.location):
                repository = repository_at(self.location, self._listed)
                return Transport(self._mirror_git, repository.clone_url, connect(repository))
        return Transport(self._mirror_git, self.location, None)

    def _from_updated_mirror(self, read: Callable[[], T], *more: str) -> T:
        """Read from an updated mirror. If that fails because the mirror is damaged, it is made anew."""
        try:
            self._update(*more)
            return read()
        except AutofixError:
            with locks.hold(self._mirror.with_suffix(".lock")):
                if not self._mirror.is_dir() or self._mirror_git.attempt("fsck", "--no-dangling").ok:
                    raise
                files.remove(self._mirror / "complete")
                files.remove(self._mirror)
        self._update(*more)
        return read()

    def _update(self, *more: str) -> None:
        git = self._mirror_git
        with locks.hold(self._mirror.with_suffix(".lock")):
            self._mirror.mkdir(mode=0o700, exist_ok=True)
            for stale in (*self._mirror.glob("*.lock"), *self._mirror.glob("refs/**/*.lock")):
                stale.unlink()
            if not (self._mirror / "complete").exists():
                git.raw("init", "--quiet", "--bare", "--template=")
                git.raw("config", "remote.origin.url", self.location)  # the user's `includeIf` may go by it
            default = self._transport.branches().default
            self._transport.fetch("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", *more, prune=True)
            if default:
                git.raw("symbolic-ref", "HEAD", f"refs/heads/{default}")
            (self._mirror / "complete").touch()
