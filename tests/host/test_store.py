"""The store on real git, against each way that git can hide a change or run a program."""

import os
from pathlib import Path

import pytest

from autofix.contracts.errors import EnvironmentFault
from autofix.host.git import Git
from autofix.host.store import EXECUTABLE, FILE, SUBMODULE, SYMLINK, Entry, Hunk, Store
from tests.support.repos import Repo, write


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "source", {"a.txt": "one\ntwo\nthree\n", "lib/b.txt": "b\n"})


@pytest.fixture
def store(tmp_path, repo):
    store = Store.create(tmp_path / "store")
    store.fetch(repo.path, ["HEAD:refs/heads/base"])
    return store


def changed(store, folder, start="base", **options):
    return {change.path: change.after for change in store.changes(start, store.freeze(folder, start, **options))}


def tree_with(store, files, start="base"):
    entries = {path: content and Entry(FILE, store.add_blob(content)) for path, content in files.items()}
    return store.overlay(store.tree_of(start), entries)


def test_freeze_sees_what_the_folder_and_the_user_would_hide(store, repo):
    repo.git("update-index", "--assume-unchanged", "a.txt")
    repo.git("update-index", "--skip-worktree", "lib/b.txt")
    write(Path.home(), {".config/git/ignore": "global.txt\n"})
    edits = dict.fromkeys(["a.txt", "lib/b.txt", "global.txt", "excluded.txt"], "new\n")
    write(repo.path, {**edits, ".git/info/exclude": "excluded.txt\n", "cache/junk": "x"})
    assert changed(store, repo.path, ignored=["cache/"]).keys() == edits.keys()


def test_freeze_keeps_odd_names_modes_and_exact_bytes(repo, tmp_path):
    store = Store.create(tmp_path / "store", exact_bytes=True)
    store.fetch(repo.path, ["HEAD:refs/heads/base"])
    names = ["HEAD", "[id].ts", 'a "b"\tc\nd', "-rf", "测试 file", os.fsdecode(b"caf\xe9")]
    write(repo.path, {**dict.fromkeys(names, b"$Id$\r\n\xff"), ".gitattributes": "* text=auto eol=lf ident\n"})
    (repo.path / "a.txt").chmod(0o755)
    (repo.path / "link").symlink_to("/")
    found = changed(store, repo.path)
    assert [store.blob(found[name].oid) for name in names] == [b"$Id$\r\n\xff"] * len(names)
    assert (found["a.txt"].mode, found["link"].mode) == (EXECUTABLE, SYMLINK)


def test_no_program_that_a_repository_names_is_run(store, repo, tmp_path):
    """Neither from the folder's own git, nor from that of a submodule in it."""
    inner = Repo(repo.path / "vendor", {"c.txt": "c\n"})
    start = store.freeze(repo.path, "base")
    assert store.entries(start)["vendor"].mode == SUBMODULE
    mark = f"echo >> {tmp_path}/ran"
    for each in (repo, inner):
        each.git("config", "core.fsmonitor", mark)
        each.git("config", "filter.mark.clean", f"{mark}; cat")
        write(each.path, {".git/info/attributes": "* filter=mark\n"})
    write(repo.path, {"a.txt": "new\n", "vendor/c.txt": "d\n"})
    assert list(changed(store, repo.path, start)) == ["a.txt"]
    assert not (tmp_path / "ran").exists()


def test_a_submodule_that_moves_or_goes_is_a_change(store, repo):
    inner = Repo(repo.path / "vendor", {"c.txt": "c\n"})
    start = store.freeze(repo.path, "base")
    moved = inner.commit({"c.txt": "d\n"})
    assert changed(store, repo.path, start) == {"vendor": Entry(SUBMODULE, moved)}
    inner.path.rename(repo.path.with_name("elsewhere"))
    assert changed(store, repo.path, start) == {"vendor": None}
    inner.path.mkdir()
    assert changed(store, repo.path, start) == {}


def test_inherited_variables_do_not_redirect_git(store, repo, tmp_path, monkeypatch):
    head = repo.git("rev-parse", "HEAD")
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_WORK_TREE"):
        monkeypatch.setenv(name, str(tmp_path / "wrong"))
    assert Git(repo.path).text("rev-parse", "HEAD") == head
    assert changed(store, repo.path) == {}


def test_hooks_do_not_run(repo):
    write(repo.path, {".git/hooks/reference-transaction": "#!/bin/sh\nexit 1\n"})
    (repo.path / ".git/hooks/reference-transaction").chmod(0o755)
    assert Git(repo.path).attempt("branch", "new").ok


def test_a_git_failure_quotes_git(store):
    with pytest.raises(EnvironmentFault, match="fatal"):
        store.tree_of("no-such-branch")


def test_diffs_show_renames_as_two_paths_and_ignore_attributes(store):
    new = tree_with(store, {"lib/b.txt": None, "c.txt": b"b\n", ".gitattributes": b"* -diff\n", "bin": b"\0"})
    assert store.line_counts("base", new) == {
        ".gitattributes": (1, 0),
        "bin": None,
        "c.txt": (1, 0),
        "lib/b.txt": (0, 1),
    }


def test_filters_are_named_as_the_tree_has_them(store):
    tree = tree_with(store, {"lib/.gitattributes": b"* filter=lfs\nb.txt -filter\n"})
    assert store.filters(tree, ["a.txt", "lib/b.txt", "lib/[c] d"]) == {"lib/[c] d": "lfs"}


def test_hunks_take_a_path_literally(store):
    new = tree_with(store, {"a.txt": b"one\nthree\nfour\n", "[a].txt": b"x\n"})
    assert store.hunks("base", new, "a.txt") == [Hunk(range(2, 3), range(2, 2)), Hunk(range(4, 4), range(3, 4))]
    assert store.hunks("base", new, "[a].txt") == [Hunk(range(1, 1), range(1, 2))]


def test_a_file_can_take_the_place_of_a_folder(store):
    assert list(store.entries(tree_with(store, {"lib": b"file", "lib/b.txt": None}))) == ["a.txt", "lib"]


def test_replay(store):
    base, ours = store.tree_of("base"), tree_with(store, {"a.txt": b"ONE \r\ntwo\nthree\n", "bin": b"\0"})
    moved = tree_with(store, {"a.txt": b"one\ntwo\nTHREE\n"})
    assert store.replay(base, ours, moved) == tree_with(store, {"a.txt": b"ONE \r\ntwo\nTHREE\n", "bin": b"\0"})
    assert store.replay(base, ours, tree_with(store, {"a.txt": b"1\ntwo\nthree\n"})) is None
    assert store.replay(base, base, moved) == moved


def test_check_out_undoes_edits_and_writes_through_no_link(store, tmp_path):
    folder, index, outside = tmp_path / "copy", tmp_path / "index", tmp_path / "outside"
    store.check_out("base", folder, index)
    (folder / "lib").rename(outside)
    (folder / "lib").symlink_to(outside)
    write(folder, {"a.txt": "edited"})
    new = tree_with(store, {"lib/b.txt": b"new\n"})
    store.check_out(new, folder, index)
    assert store.freeze(folder, new) == new
    assert (outside / "b.txt").read_text() == "b\n"


def test_a_clone_holds_nothing_later_than_its_commit(store, repo, tmp_path):
    repo.git("tag", "v1")
    later = repo.commit({"a.txt": "the fix\n"})
    repo.git("tag", "v2")
    store.fetch(repo.path, ["refs/tags/*:refs/tags/*"])
    store.clone(store.git.text("rev-parse", "base"), tmp_path / "work/.git")
    clone = Git(tmp_path / "work")
    assert (clone.text("tag"), clone.text("remote"), clone.optional("cat-file", "-t", later)) == ("v1", "", None)


def test_many_blobs_are_read_at_once_whatever_they_hold(store):
    contents = [b"", b"3\nab\n", b"\0\xff", b"", b"no end"]
    assert store.blobs(map(store.add_blob, contents)) == contents
