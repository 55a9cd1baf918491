import pytest

from autofix.checkout import SandboxedCheckout


@pytest.fixture
def checkout(tmp_path):
    tree = tmp_path.resolve() / "tree"
    tree.mkdir()
    return SandboxedCheckout(tree, tree, tmp_path, tmp_path, tmp_path, None, sandbox=None, grants=None, timeout=1)


def test_replaced_files_come_back_with_their_mode(checkout):
    script = checkout.tree / "test.sh"
    script.write_bytes(b"old")
    script.chmod(0o555)
    checkout.write("settings", b"of the change")
    with checkout.replacing({"test.sh": b"canary", "settings": None, "new": b"of the base"}):
        assert {file.name: file.read_bytes() for file in checkout.tree.iterdir()} == {
            "test.sh": b"canary",
            "new": b"of the base",
        }
        assert script.stat().st_mode & 0o777 == 0o555
    assert [checkout.read(name) for name in ("test.sh", "settings", "new")] == [b"old", b"of the change", None]


def test_a_run_that_rewrites_a_file_with_the_wanted_content_is_not_covered_up(checkout):
    checkout.write("settings", b"same")
    with checkout.replacing({"settings": b"same"}):
        checkout.write("settings", b"rewritten")
    assert checkout.read("settings") == b"rewritten"


def test_no_link_leads_a_read_or_a_write_out_of_the_tree(checkout, tmp_path):
    outside = tmp_path / "outside"
    outside.write_bytes(b"kept")
    (checkout.tree / "folder").symlink_to(tmp_path)
    (checkout.tree / "file").symlink_to(outside)
    assert [checkout.read(path) for path in ("file", "folder/outside", "../outside")] == [None] * 3
    with checkout.replacing({"file": b"new", "folder/outside": b"new", "../outside": b"new"}):
        assert (checkout.read("file"), outside.read_bytes()) == (b"new", b"kept")
    assert outside.read_bytes() == b"kept"
