"""Take steps on a folder so that, whenever the process dies, all of them count or none.

The backup and the journal are on disk before the first step, and each step is noted before it is taken. There is one
way to recover: take back what was begun.
"""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.sources import DeliveryStatus
from autofix.host import files, renames, stop
from autofix.host.text import some
from autofix.sources.folder.items import FolderItem, create_item, read_item, same, sync
from autofix.sources.folder.steps import SourceChanged, WriteStep

STAGING = ".autofix-writing-"
"""This and the job's id name a folder in the source, which exists for as long as the source may be half written."""
APPLY = "apply-"
"""This comes before the job's id when `autofix apply` writes, so that it is not taken for that job's delivery."""


def folder_key(root: Path) -> str:
    """Name a folder for the lock that every writer to it holds."""
    return f"folder-{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}"


def require_no_unfinished_write(root: Path) -> None:
    for staging in root.glob(f"{STAGING}*"):
        writer = staging.name.removeprefix(STAGING)
        job = f"--job {writer.removeprefix(APPLY)}"
        if writer.startswith(APPLY):
            remedy = f"`autofix apply {job}` finishes it."
        else:
            remedy = f"`autofix resume {job}` finishes it, and `autofix cancel {job}` undoes it."
        otherwise = f"If that job is gone, check your files and remove {staging.name}."
        raise EnvironmentFault("unfinished_write_back", f"A write-back to {root} was cut short. {remedy} {otherwise}")


class RecoveryRequired(EnvironmentFault):
    def __init__(self, journal: "Journal", cause: str) -> None:
        super().__init__(
            "recovery_required",
            f"A write-back to {journal.root} was cut short and cannot be undone: {cause}. The folder may hold part "
            f"of the fix. Put the files that `autofix diff` names back as they were (the backup is {journal.backup}), "
            "then run `autofix retry` or `autofix cancel`.",
        )
        self.cause = cause


class DamagedJournal(RecoveryRequired):
    def __init__(self, journal: "Journal") -> None:
        super().__init__(journal, "its journal is damaged or gone")


@dataclass(frozen=True)
class _Record:
    steps: Sequence[WriteStep]
    begun: int = 0
    """This many steps were begun. The last of them may not have been taken."""
    done: bool = False


class Journal:
    def __init__(self, root: Path, backup: Path, job_id: str) -> None:
        self.root = root
        self.backup = backup
        self._file = backup.with_suffix(".journal")
        self._staging = root / f"{STAGING}{job_id}"
        self._staged = self._staging / "next"
        self._removed = self._staging / "removed"

    @property
    def is_unfinished(self) -> bool:
        return self._staging.exists()

    def place_of(self, error: OSError) -> Path:
        """Name the path that an error of `write` is about, as the user knows it."""
        place = Path(os.fsdecode(error.filename2 or error.filename or self.root))
        return self.root if place.is_relative_to(self._staging) else place

    def write(self, steps: Sequence[WriteStep], content_of: Callable[[str], bytes]) -> None:
        """Back up the files and take the steps. Call `settle` before, and again if this raises."""
        self._back_up(steps)
        self._save(record := _Record(steps))
        for number, (path, old, new) in enumerate(steps):
            stop.check()
            self._stage(path, new, content_of(new.oid) if new and not new.is_folder else b"")
            self._save(replace(record, begun=number + 1))
            if not self._swap(path, old, new):
                self._save(replace(record, begun=number))
                raise SourceChanged(self.root, [path])
        self._save(replace(record, begun=len(steps), done=True))
        files.remove(self._staging)

    def settle(self) -> DeliveryStatus:
        """Leave the folder all old or all new, and say which. `pending` means that nothing was ever begun."""
        if not self._file.exists() and not self._staging.exists():
            return DeliveryStatus.PENDING
        record = self._load()
        if not record.done:
            try:
                self._undo(record)
            except OSError as error:
                raise RecoveryRequired(self, f"{error.filename or self.root}: {error.strerror}") from error
        files.remove(self._staging)
        return DeliveryStatus.DELIVERED if record.done else DeliveryStatus.ROLLED_BACK

    def abandon(self) -> None:
        """Replace a damaged journal with an empty one. Call it only once the folder is known to be unchanged."""
        self._save(_Record(()))
        files.remove(self._staging)

    def discard(self) -> None:
        """Forget the last write, so that the next one starts afresh. Its backup stays until then."""
        files.remove(self._staging)
        files.remove(self._file)

    def _back_up(self, steps: Sequence[WriteStep]) -> None:
        files.remove(self.backup)
        self.backup.mkdir(parents=True, mode=0o700)
        for path, old, _ in steps:
            if old and not old.is_folder:
                copy = self.backup / path
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self.root / path, copy, follow_symlinks=False)
                if not same(read_item(copy), old):
                    raise SourceChanged(self.root, [path])
        for each in (*self.backup.rglob("*"), self.backup, self.backup.parent.parent):
            if not each.is_symlink():
                sync(each)

    def _undo(self, record: _Record) -> None:
        begun = record.steps[: record.begun]
        taken = [step for step in begun if not self._is_untaken(step)]
        # All is checked first: a recovery that cannot finish does not start.
        if edited := [step.path for step in taken if not self._is_ours(step)]:
            raise RecoveryRequired(self, f"{some(edited, 5)} changed since")
        saved = (step for step in taken if step.old and not step.old.is_folder)
        if lost := [step.path for step in saved if not same(read_item(self.backup / step.path), step.old)]:
            raise RecoveryRequired(self, f"the backup of {some(lost, 5)} is damaged or gone")
        self._clear_staging()  # on a full disk, this makes the room that taking back needs
        for number, step in reversed(list(enumerate(begun))):
            if step in taken:
                self._restore(step)
            self._save(replace(record, begun=number))

    def _is_untaken(self, step: WriteStep) -> bool:
        found = read_item(self.root / step.path)
        only_the_mode_changes = same(step.old, step.new)
        return found == step.old if only_the_mode_changes else same(found, step.old)

    def _is_ours(self, step: WriteStep) -> bool:
        found = read_item(self.root / step.path)
        # A file and a folder change places in two moves, with nothing there in between.
        return same(found, step.new) or (not found and any(item and item.is_folder for item in (step.old, step.new)))

    def _restore(self, step: WriteStep) -> None:
        copy, content = self.backup / step.path, b""
        if step.old and not step.old.is_folder:
            content = os.readlink(bytes(copy)) if copy.is_symlink() else copy.read_bytes()  # noqa: PTH115
        self._stage(step.path, step.old, content)
        restored = self._swap(step.path, step.new if os.path.lexists(self.root / step.path) else None, step.old)
        # A folder that we made stays, if something else has moved in.
        if not restored and not (step.new and step.new.is_folder and not step.old):
            raise RecoveryRequired(self, f"{step.path} changed since")

    def _clear_staging(self) -> None:
        files.remove(self._staged)
        files.remove(self._removed)

    def _stage(self, path: str, item: FolderItem | None, content: bytes) -> None:
        self._staging.mkdir(mode=0o700, exist_ok=True)
        self._clear_staging()
        if item:
            create_item(self._staged, item, content, like=self.root / path)

    def _swap(self, path: str, expected: FolderItem | None, wanted: FolderItem | None) -> bool:
        """Put what is staged in place. If the path does not hold what is expected, touch nothing and return False."""
        target = self.root / path
        if not files.is_direct(target) or not same(read_item(target), expected):
            return False
        if expected and expected.is_folder:
            try:
                target.rmdir()
            except OSError as error:
                if error.errno == errno.ENOTEMPTY:
                    return False
                raise
        elif expected and not self._displace(target, expected, replacing=bool(wanted and not wanted.is_folder)):
            return False
        if wanted and (not expected or expected.is_folder or wanted.is_folder):
            try:
                renames.move_to_new_name(self._staged, target)
            except FileExistsError:
                return False
        sync(target.parent)
        return True

    def _displace(self, target: Path, expected: FolderItem, *, replacing: bool) -> bool:
        """Replace or remove a file. If the user saved it after the last comparison, put it back and return False."""
        displaced = self._staged if replacing else self._removed
        if replacing:
            renames.replace_keeping(displaced, target)
        else:
            target.replace(displaced)
        if (found := read_item(displaced)) and not same(found, expected):
            displaced.replace(target)
            return False
        return True

    def _save(self, record: _Record) -> None:
        body, partial = json.dumps(vars(record)).encode(), self._file.with_suffix(".partial")
        partial.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(_checksum(body) + b"\n" + body)
        sync(partial)
        partial.replace(self._file)
        sync(self._file.parent)

    def _load(self) -> _Record:
        try:
            checksum, _, body = self._file.read_bytes().partition(b"\n")
        except OSError as error:
            raise DamagedJournal(self) from error
        if checksum != _checksum(body):
            raise DamagedJournal(self)
        fields = json.loads(body)
        rows = fields["steps"]
        steps = [WriteStep(path, old and FolderItem(*old), new and FolderItem(*new)) for path, old, new in rows]
        return _Record(steps, fields["begun"], fields["done"])


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()
