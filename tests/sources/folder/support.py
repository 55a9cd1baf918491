"""A plain folder with a change of every kind waiting to be written back."""

import os
import shutil
import signal
import stat
import sys
import traceback

from autofix.host.store import EXECUTABLE, FILE, Entry
from autofix.sources import source_at
from autofix.sources.base import DeliveryRequest
from tests.support.repos import write

_MOVES = ("os.rename", "os.remove", "os.rmdir")
OLD = {
    "app/main.py": b"old\r\n",
    "app/private 密.py": "old",
    "tool": "same",
    "gone/deep/a": "old",
    "was-a-file": "old",
    "was-a-folder/a": "old",
    "untouched": "same",
    ".env": "left out",
}
CHANGE = {
    "app/main.py": (FILE, b"new\r\n"),
    "app/private 密.py": (FILE, b"new"),
    "tool": (EXECUTABLE, b"same"),
    "gone/deep/a": None,
    "link": None,
    "was-a-file": None,
    "was-a-file/a": (FILE, b"new"),
    "was-a-folder/a": None,
    "was-a-folder": (FILE, b"new"),
    "tests/new/test.py": (FILE, b"new"),
}


def picture(folder):
    """Every name, with its mode and its bytes."""

    def content(path):
        return str(path.readlink()) if path.is_symlink() else path.is_file() and path.read_bytes()

    return {
        str(path.relative_to(folder)): (stat.filemode(path.lstat().st_mode), content(path))
        for path in folder.rglob("*")
    }


class Case:
    def __init__(self, tmp_path, home, job_id="job"):
        self.root, self.job = tmp_path / "my [project]", home.jobs / job_id
        self.reset()
        self.old = picture(self.root)
        self.source = source_at(self.root, home)
        self.store, self.origin = self.source.take(self.job / "git", None)
        self.delivery = self.prepare(CHANGE)
        self.backup = self.job / self.delivery.backup

    def reset(self):
        for folder in (self.root, self.job / "backups"):
            shutil.rmtree(folder, ignore_errors=True)
        write(self.root, OLD)
        (self.root / "link").symlink_to("untouched")
        for name, mode in {"app/private 密.py": 0o400, "tool": 0o640, "gone/deep": 0o750}.items():
            (self.root / name).chmod(mode)

    def prepare(self, change, earlier=None):
        entries = {path: new and Entry(new[0], self.store.add_blob(new[1])) for path, new in change.items()}
        tree = self.store.overlay(earlier.tree if earlier else self.store.tree_of(self.origin.base), entries)
        return self.source.prepare(
            self.store, self.origin, DeliveryRequest("job", self.job, tree, "title", "", earlier)
        )

    def deliver(self, delivery=None):
        return self.source.deliver(self.store, self.origin, delivery or self.delivery)

    def withdraw(self):
        return self.source.withdraw(self.store, self.delivery)


def killed(work, when):
    """Does the work in a child, which gets SIGKILL just before the first rename or removal for which `when` holds."""

    def watch(event, arguments):
        if event in _MOVES and os.path.lexists(arguments[0]) and when(event, arguments):
            os.kill(os.getpid(), signal.SIGKILL)

    if not (child := os.fork()):
        try:
            sys.addaudithook(watch)
            work()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code != 0
