"""A folder without Git. The job works on a snapshot, and a delivery writes the change back."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.sources import Delivery, DeliveryStatus, Origin, SourceKind
from autofix.host import locks, stop
from autofix.host.home import Home
from autofix.host.store import Store
from autofix.sources.base import DeliveryRequest
from autofix.sources.folder.journal import DamagedJournal, Journal, folder_key, require_no_unfinished_write
from autofix.sources.folder.snapshot import snapshot
from autofix.sources.folder.steps import SourceChanged, plan

_VERIFIED_COPY = "verified"


class PlainFolder:
    kind = SourceKind.LOCAL_DIRECTORY
    writes_in_place = True

    def __init__(self, location: str, home: Home) -> None:
        self.location = location
        self.checkout: Path | None = Path(location)
        self._root = Path(location)
        self._home = home

    def uncommitted(self) -> list[str]:
        return []

    def take(self, folder: Path, base: str | None) -> tuple[Store, Origin]:
        self._require_safe_place()
        if base:
            message = f"{self._root} is not in a Git repository, so it has no branch {base!r}. Leave out --base-branch."
            raise InputError("no_repository", message)
        store = Store.create(folder, exact_bytes=True)
        with self._locked():
            require_no_unfinished_write(self._root)
            commit = store.commit(snapshot(store, self._root), None, "Snapshot")
        store.git.raw("update-ref", "refs/autofix/base", commit)
        return store, Origin(kind=self.kind, location=self.location, base=commit)

    def tip(self, store: Store, origin: Origin) -> str | None:
        return None

    def prepare(self, store: Store, origin: Origin, request: DeliveryRequest) -> Delivery:
        earlier = request.earlier
        if earlier and earlier.tree == request.tree:
            return earlier
        parent = earlier.commit if earlier and earlier.commit else origin.base
        commit = store.commit(request.tree, parent, "Fix")
        store.check_out(request.tree, request.folder / _VERIFIED_COPY, request.folder / f"{_VERIFIED_COPY}.index")
        backup = f"backups/{commit[:12]}"
        return Delivery(tree=request.tree, commit=commit, parent=parent, backup=backup, verified_copy=_VERIFIED_COPY)

    def deliver(self, store: Store, origin: Origin, delivery: Delivery) -> Delivery:
        with self._locked():
            if self._settle(store, delivery) is not DeliveryStatus.DELIVERED:
                self._write_back(store, delivery)
        return delivery.model_copy(update={"status": DeliveryStatus.DELIVERED})

    def withdraw(self, store: Store, delivery: Delivery) -> DeliveryStatus:
        """Undo a delivery that was cut short. One that had finished stays."""
        with self._locked():
            return self._settle(store, delivery)

    def _write_back(self, store: Store, delivery: Delivery) -> None:
        assert delivery.parent
        stop.check()  # a `cancel` that had the lock before us found nothing to undo
        require_no_unfinished_write(self._root)
        if changed := self._changed_since(store, delivery.parent):
            raise SourceChanged(self._root, changed)
        journal = self._journal(store, delivery)
        try:
            journal.write(plan(self._root, store.changes(delivery.parent, delivery.tree)), store.blob)
        except BaseException as error:
            journal.settle()
            if not isinstance(error, OSError):
                raise
            place = journal.place_of(error)
            remedy = "The folder is as it was. Fix that, and run `autofix retry`."
            raise EnvironmentFault("write_back_failed", f"Cannot write {place}: {error.strerror}. {remedy}") from error

    def _settle(self, store: Store, delivery: Delivery) -> DeliveryStatus:
        assert delivery.parent
        journal = self._journal(store, delivery)
        try:
            return journal.settle()
        except DamagedJournal:
            differing = {change.path for change in store.changes(delivery.parent, delivery.tree)}
            if not differing.isdisjoint(self._changed_since(store, delivery.parent, also=differing)):
                raise
            journal.abandon()
            return DeliveryStatus.ROLLED_BACK

    def _changed_since(self, store: Store, commit: str, also: Iterable[str] = ()) -> list[str]:
        now = snapshot(store, self._root, tracked=(*store.entries(commit), *also))
        return [change.path for change in store.changes(commit, now)]

    def _journal(self, store: Store, delivery: Delivery) -> Journal:
        assert delivery.backup
        job_folder = store.path.parent.resolve()
        return Journal(self._root, job_folder / delivery.backup, job_folder.name)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Lock the folder against other jobs, and check that it is still there."""
        with locks.hold(self._home.locks / folder_key(self._root)):
            if not self._root.is_dir() or self._root.resolve() != self._root:
                message = f"The folder {self._root} is gone. Put it back, and run `autofix retry`."
                raise EnvironmentFault("source_lost", message)
            yield

    def _require_safe_place(self) -> None:
        remedy = "Run autofix in the project's own folder, or pass it as --source-path."
        if Path.home().resolve().is_relative_to(self._root):
            raise InputError("unsafe_source", f"{self._root} is or holds your home folder. {remedy}")
        for own in (self._home.root, self._home.cache, self._home.config_file):
            if own.is_relative_to(self._root) or self._root.is_relative_to(own):
                message = f"{self._root} overlaps with {own}, which is autofix's own. Move one of them, or use --home."
                raise InputError("unsafe_source", message)
