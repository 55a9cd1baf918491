import errno
import itertools
import os
import shutil
from pathlib import Path

import pytest

from autofix.contracts.errors import AutofixError, Stopped
from autofix.contracts.sources import DeliveryStatus
from autofix.host import renames, stop
from autofix.host.store import FILE
from autofix.sources.folder.journal import Journal
from autofix.sources.folder.steps import plan
from tests.sources.folder.support import Case, killed, picture
from tests.support.repos import write

FOLDER, PLAIN = ("drwxr-xr-x", False), "-rw-r--r--"
NEW = {
    **dict.fromkeys(["app", "was-a-file", "tests", "tests/new"], FOLDER),
    **dict.fromkeys(["was-a-file/a", "was-a-folder", "tests/new/test.py"], (PLAIN, b"new")),
    "app/main.py": (PLAIN, b"new\r\n"),
    "app/private 密.py": ("-r--------", b"new"),
    "tool": ("-rwxr-x---", b"same"),
    "untouched": (PLAIN, b"same"),
    ".env": (PLAIN, b"left out"),
}


@pytest.fixture
def case(tmp_path, home):
    umask = os.umask(0o022)
    yield Case(tmp_path, home)
    os.umask(umask)


@pytest.fixture
def write_back(case):
    """The journal's part of a delivery, which starts no program and so can run in a forked child."""
    steps = plan(case.root, case.store.changes(case.delivery.parent, case.delivery.tree))
    blobs = {step.new.oid: case.store.blob(step.new.oid) for step in steps if step.new and step.new.oid}
    return lambda: Journal(case.root, case.backup, "job").write(steps, blobs.get)


@pytest.fixture
def half_written(case, write_back):
    assert killed(write_back, before_writing("tool"))
    assert (case.root / "app/main.py").read_bytes() == b"new\r\n"
    return case


def before_writing(name):
    return lambda event, arguments: event == "os.rename" and Path(arguments[1]).name == name


def at_step(number):
    count = itertools.count()
    return lambda *_: next(count) == number


def refusal(work):
    with pytest.raises(AutofixError) as raised:
        work()
    return raised.value.reason_code


def test_writes_the_change_keeps_modes_and_backs_up(case):
    assert case.deliver().status is DeliveryStatus.DELIVERED
    assert picture(case.root) == NEW
    saved = {path: item for path, item in picture(case.backup).items() if item[1]}
    assert saved == {path: item for path, item in case.old.items() if item[1] and NEW.get(path) != item}
    assert (case.job / case.delivery.verified_copy / "app/main.py").read_bytes() == b"new\r\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_root_leaves_files_with_their_owner(case):
    for path in (case.root, case.root / "app/main.py"):
        os.chown(path, 1234, 1234)
    case.deliver()
    assert {(case.root / path).stat().st_uid for path in ("app/main.py", "tests/new/test.py")} == {1234}


def test_a_finished_delivery_is_neither_repeated_nor_undone(case):
    case.deliver()
    write(case.root, {"app/main.py": "mine"})
    assert case.deliver().status is case.withdraw() is DeliveryStatus.DELIVERED
    assert (case.root / "app/main.py").read_text() == "mine"


def test_a_second_round_builds_on_the_first_and_has_its_own_backup(case):
    second = case.prepare({"app/main.py": (FILE, b"newer")}, earlier=case.deliver())
    case.deliver(second)
    assert picture(case.root) == NEW | {"app/main.py": (PLAIN, b"newer")}
    assert (case.job / second.backup / "app/main.py").read_bytes() == b"new\r\n"
    assert (case.backup / "app/main.py").read_bytes() == b"old\r\n"


@pytest.mark.parametrize(
    "edit",
    [{"app/main.py": "mine"}, {"untouched": None}, {"notes": "mine"}, {"was-a-folder/left-out.pyc": "mine"}],
    ids=["a file of the fix", "another file", "a new file", "an ignored file in the way"],
)
def test_an_edit_since_the_snapshot_stops_it(case, edit):
    write(case.root, edit)
    edited = picture(case.root)
    assert refusal(case.deliver) == "source_changed"
    assert picture(case.root) == edited


def test_a_new_file_never_replaces_an_ignored_one(case):
    assert refusal(lambda: case.deliver(case.prepare({".env": (FILE, b"new")}))) == "source_changed"
    assert picture(case.root) == case.old


def test_running_the_tests_meanwhile_is_no_edit(case):
    write(case.root, {"app/__pycache__/main.pyc": "", ".pytest_cache/CACHEDIR.TAG": "", "gone/.DS_Store": "kept"})
    case.deliver()
    assert (case.root / "gone/.DS_Store").read_text() == "kept"


def test_an_edit_during_the_write_back_is_kept_and_the_rest_undone(case, monkeypatch):
    blob = case.store.blob
    monkeypatch.setattr(case.store, "blob", lambda oid: write(case.root, {"tool": "mine"}) or blob(oid))
    assert refusal(case.deliver) == "source_changed"
    assert picture(case.root) == case.old | {"tool": ("-rw-r-----", b"mine")}


@pytest.mark.parametrize("path", ["app/main.py", "link", "tests/new/test.py"], ids=["replaced", "removed", "added"])
def test_a_save_after_the_last_comparison_is_kept(case, write_back, path):
    file, saves = case.root / path, itertools.count()

    def save_just_before_the_rename(event, arguments):
        if event == "os.rename" and str(file) in map(str, arguments[:2]) and next(saves) == 0:
            file.unlink(missing_ok=True)
            file.write_text("mine")

    def refused():
        assert refusal(write_back) == "source_changed"

    assert not killed(refused, save_just_before_the_rename)
    assert case.withdraw() is DeliveryStatus.ROLLED_BACK
    assert (file.read_text(), picture(case.root)["tool"]) == ("mine", case.old["tool"])


def test_a_full_disk_undoes_it_and_a_retry_works(case, monkeypatch):
    replace = renames.move_to_new_name

    def fill_up(path, target):
        if target.name == "test.py":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(renames, "move_to_new_name", fill_up)
        assert refusal(case.deliver) == "write_back_failed"
    assert picture(case.root) == case.old
    case.deliver()
    assert picture(case.root) == NEW


def test_a_stop_undoes_it(case):
    with pytest.raises(Stopped), stop.when((case.root / "tests").exists):
        case.deliver()
    assert (picture(case.root), case.withdraw()) == (case.old, DeliveryStatus.ROLLED_BACK)


@pytest.mark.slow
def test_killed_at_every_step(case, write_back):
    endings = set()
    for number in itertools.count():
        case.reset()
        if not killed(write_back, at_step(number)):
            break
        endings.add(status := case.withdraw())
        assert picture(case.root) == (NEW if status is DeliveryStatus.DELIVERED else case.old), number
    assert endings == {DeliveryStatus.PENDING, DeliveryStatus.ROLLED_BACK, DeliveryStatus.DELIVERED}


@pytest.mark.slow
def test_killed_at_every_step_of_the_recovery(case, write_back):
    def all_written(*_):
        return (case.root / "was-a-folder").is_file()

    for number in itertools.count():
        case.reset()
        assert killed(write_back, all_written)
        if not killed(case.withdraw, at_step(number)):
            break
        assert (case.withdraw(), picture(case.root)) == (DeliveryStatus.ROLLED_BACK, case.old), number
    assert number > len(NEW)


def test_after_a_kill_delivering_again_finishes(half_written):
    half_written.deliver()
    assert picture(half_written.root) == NEW


def test_no_new_job_starts_from_a_half_written_folder(half_written, home):
    assert refusal(lambda: half_written.source.take(home.jobs / "other/git", None)) == "unfinished_write_back"


def _alter_journal(case):
    journal = case.backup.with_suffix(".journal")
    journal.write_bytes(journal.read_bytes().replace(b'"done": false', b'"done": true'))


@pytest.mark.parametrize(
    "damage",
    [
        _alter_journal,
        lambda case: shutil.rmtree(case.backup.parent),
        lambda case: write(case.backup, {"app/main.py": "odd"}),
        lambda case: write(case.root, {"app/main.py": "edited after the crash"}),
    ],
    ids=["journal altered", "all gone", "backup altered", "written file edited"],
)
def test_damaged_recovery_data_touches_nothing_until_a_person_restores(half_written, damage, tmp_path):
    case = half_written
    damage(case)
    before = picture(case.root)
    assert refusal(case.deliver) == refusal(case.withdraw) == "recovery_required"
    assert picture(case.root) == before

    kept = {path: tmp_path / path.name for path in (case.root / ".autofix-writing-job", case.backup.parent)}
    kept = {path: shutil.move(path, aside) for path, aside in kept.items() if path.exists()}
    case.reset()
    for path, aside in kept.items():
        shutil.move(aside, path)
    assert (case.withdraw(), picture(case.root)) == (DeliveryStatus.ROLLED_BACK, case.old)
