import pytest

from autofix.contracts.errors import InputError
from autofix.host import files
from tests.support.repos import write


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "new/file"
    files.write_atomically(path, "old")
    with pytest.raises(TypeError):
        files.write_atomically(path, None)
    assert [(each, each.read_text()) for each in path.parent.iterdir()] == [(path, "old")]


def test_remove_takes_locked_folders_and_follows_no_link(tmp_path):
    write(tmp_path, {"kept/file": "x", "gone/a/b/file": "x"})
    (tmp_path / "gone/a/link").symlink_to(tmp_path / "kept")
    (tmp_path / "link").symlink_to(tmp_path / "kept")
    for folder in ("gone/a/b", "gone/a", "gone"):
        (tmp_path / folder).chmod(0)
    for name in ("gone", "link", "absent"):
        files.remove(tmp_path / name)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "kept"]


def test_read_limited(tmp_path):
    write(tmp_path, {"file": bytes(2048)})
    assert files.read_limited(tmp_path / "file", 2048, "an issue") == bytes(2048)
    with pytest.raises(InputError, match="over the 1 KiB limit for an issue"):
        files.read_limited(tmp_path / "file", 1024, "an issue")
    with pytest.raises(InputError, match="Is a directory"):
        files.read_limited(tmp_path, 1024, "an issue")
