import errno
import itertools
import os
import shlex
import sys

import pytest

from autofix.contracts.errors import AutofixError
from autofix.contracts.sources import Delivery
from autofix.host import renames
from autofix.host.git import Git
from autofix.host.store import EXECUTABLE, FILE, Entry
from autofix.sources import applying, source_at
from tests.sources.folder.support import killed, picture
from tests.support.repos import Repo, write

OLD = b"one\ntwo\nthree\nfour\nfive\n"
NEW = OLD.replace(b"one", b"fixed")
MINE = b"mine\n"
FIX = {"a.txt": NEW, "gone.txt": None, "tests/new.txt": b"test\n"}
FILTER = shlex.join([sys.executable, "-S", "-c", "print(open(0).read().{}(), end='')"])


class Job:
    """A job on a real repository, whose deliveries the test makes up."""

    def __init__(self, tmp_path, home, files=None):
        self.repo = Repo(tmp_path / "my [repo]", {"a.txt": OLD, "gone.txt": b"x\n", **(files or {})})
        self.root, self.home, self.deliveries = self.repo.path, home, []
        self.store, self.origin = source_at(self.root, home).take(home.jobs / "job" / "git", None)

    def deliver(self, files, mode=FILE):
        entries = {path: new and Entry(mode, self.store.add_blob(new)) for path, new in files.items()}
        self.deliveries.append(Delivery(tree=self.store.overlay(self.store.tree_of(self.origin.base), entries)))
        return self

    def apply(self):
        return applying.apply(Git(self.root), self.store, self.origin.base, self.deliveries, self.home)

    def refusal(self):
        before = picture(self.root)
        with pytest.raises(AutofixError) as raised:
            self.apply()
        assert picture(self.root) == before
        assert "Nothing was changed" in raised.value.message
        return raised.value

    def read(self, path="a.txt"):
        return (self.root / path).read_bytes()


@pytest.fixture
def job(tmp_path, home):
    return Job(tmp_path, home)


def test_keeps_edits_and_modes_and_leaves_the_repository_alone(job):
    write(job.root, {"a.txt": OLD + MINE})
    (job.root / "a.txt").chmod(0o710)
    repository = picture(job.root / ".git")
    assert job.deliver(FIX).apply() == sorted(FIX)
    assert (job.read(), (job.root / "a.txt").stat().st_mode & 0o777) == (NEW + MINE, 0o710)
    assert {path.name for path in job.root.iterdir()} == {".git", "a.txt", "tests"}
    assert picture(job.root / ".git") == repository
    assert job.apply() == []


def test_a_change_of_mode_is_part_of_the_fix(job):
    (job.root / "a.txt").chmod(0o640)
    assert job.deliver({"a.txt": OLD}, EXECUTABLE).apply() == ["a.txt"]
    assert (job.root / "a.txt").stat().st_mode & 0o777 == 0o750


def test_a_look_alike_elsewhere_in_the_file_is_not_the_fix(tmp_path, home):
    right, wrong = (b"a\nb\nc\nstart = %d\nd\ne\nf\n" % start for start in (0, 1))
    job = Job(tmp_path, home, {"a.txt": right + wrong + OLD}).deliver({"a.txt": right + right + OLD})
    write(job.root, {"a.txt": right + wrong + OLD + MINE})
    assert job.apply() == ["a.txt"]
    assert job.read() == right + right + OLD + MINE


@pytest.mark.parametrize(
    "edit",
    [
        {"a.txt": OLD.replace(b"one", b"1")},
        {"a.txt": None},
        {"gone.txt": MINE},
        {"tests/new.txt": MINE},
        {"tests": MINE},
    ],
    ids=["same line", "removed here", "removed by the fix", "same new name", "a file in the way"],
)
def test_a_conflict_changes_nothing_and_names_the_file(job, edit):
    write(job.root, edit)
    refusal = job.deliver(FIX).refusal()
    assert refusal.reason_code == "apply_conflict"
    assert next(iter(edit)) in refusal.message


@pytest.mark.parametrize("number", [errno.EACCES, errno.ENOSPC])
def test_a_failed_write_is_undone(job, monkeypatch, number):
    write(job.root, {"a.txt": OLD + MINE})
    replace = renames.move_to_new_name

    def fail(path, target):
        if target.name == "new.txt":
            raise OSError(number, os.strerror(number))
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(renames, "move_to_new_name", fail)
        assert job.deliver(FIX).refusal().reason_code == "write_back_failed"
    job.apply()
    assert job.read() == NEW + MINE


@pytest.mark.parametrize("edited_since", [b"", b"more\n"])
def test_a_kill_at_any_file_loses_nothing_and_the_next_apply_finishes(job, monkeypatch, edited_since):
    job.deliver(FIX)
    real_write = applying._write
    for number in itertools.count():
        job.repo.git("checkout", ".")
        job.repo.git("clean", "-fd")
        write(job.root, {"a.txt": OLD + MINE})
        moves, kills = itertools.count(), []

        def is_due(event, arguments, moves=moves, number=number):
            return str(job.root) in str(arguments[0]) and next(moves) == number

        def write_until_killed(*arguments, kills=kills, is_due=is_due):
            kills.append(killed(lambda: real_write(*arguments), is_due))

        with monkeypatch.context() as patch:
            patch.setattr(applying, "_write", write_until_killed)
            job.apply()
        assert job.read() in (OLD + MINE, NEW + MINE)
        write(job.root, {"a.txt": job.read() + edited_since})
        job.apply()
        assert (job.read(), job.read("tests/new.txt")) == (NEW + MINE + edited_since, b"test\n")
        assert {path.name for path in job.root.iterdir()} == {".git", "a.txt", "tests"}
        if kills == [False]:
            break
    assert number >= 4


@pytest.mark.parametrize(
    ("attributes", "on_disk"),
    [("*.txt text eol=crlf", lambda text: text.replace(b"\n", b"\r\n")), ("*.txt filter=loud", bytes.upper)],
    ids=["eol", "filter"],
)
def test_files_are_read_and_written_as_a_checkout_would(tmp_path, home, attributes, on_disk):
    job = Job(tmp_path, home, {".gitattributes": attributes}).deliver(FIX)
    job.repo.git("config", "filter.loud.smudge", FILTER.format("upper"))
    job.repo.git("config", "filter.loud.clean", FILTER.format("lower"))
    write(job.root, {"a.txt": on_disk(OLD + MINE)})
    job.apply()
    assert (job.read(), job.read("tests/new.txt")) == (on_disk(NEW + MINE), on_disk(b"test\n"))
    assert job.apply() == []


def test_a_file_that_was_committed_with_crlf_keeps_it_under_autocrlf(tmp_path, home):
    old, new = (text.replace(b"\n", b"\r\n") for text in (OLD, NEW))
    job = Job(tmp_path, home, {"a.txt": old}).deliver({"a.txt": new})
    job.repo.git("config", "core.autocrlf", "input")
    write(job.root, {"a.txt": old + b"mine\r\n"})
    job.apply()
    assert job.read() == new + b"mine\r\n"


@pytest.mark.parametrize("first_was_applied", [True, False])
def test_a_later_round_replaces_an_earlier_one(job, first_was_applied):
    write(job.root, {"a.txt": OLD + MINE})
    job.deliver(FIX | {"a.txt": NEW.replace(b"three", b"3")})
    if first_was_applied:
        job.apply()
    job.deliver({"a.txt": NEW}).apply()
    assert job.read() == NEW + MINE
    assert job.repo.git("status", "--porcelain") == "M a.txt"


def test_finds_the_worktree_that_the_user_stands_in(job, tmp_path):
    other = tmp_path / "other"
    job.repo.git("worktree", "add", "--detach", str(other))
    unrelated = Repo(other / "vendor", {"b.txt": "b"})
    assert applying.checkout_around(unrelated.path, job.origin.base) == other
    assert applying.checkout_around(tmp_path, job.origin.base) is None
