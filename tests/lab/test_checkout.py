import hashlib

import pytest

from autofix.host.store import SUBMODULE, Entry
from autofix.lab.copies import Copy
from autofix.lab.workspace import Workspace
from tests.lab.scripted import FILES, SETTINGS, shell
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo, write
from tests.support.tools import need

LOCAL = ("-c", "protocol.file.allow=always")


def add_submodule(parent, child, path):
    parent.git(*LOCAL, "submodule", "add", str(child.path), path)
    parent.git(*LOCAL, "submodule", "update", "--init", "--recursive")
    parent.commit({})


def workspace(lab, folder):
    copy = Copy(folder, lab.inputs)
    copy.set_up(lab.base_commit, lab.base.id, copy.tree / ".git", None)
    return copy


class TestSubmodules:
    @pytest.fixture(scope="class")
    @classmethod
    def repo(cls, tmp_path_factory):
        folder = tmp_path_factory.mktemp("repos")
        library = Repo(folder / "library", {"version": "old\n"})
        add_submodule(library, Repo(folder / "deep", {"file": "deep\n"}), "deep")
        library.commit({"version": "pinned\n"})
        repo = Repo(folder / "app", FILES)
        add_submodule(repo, library, "libs/a library")
        Repo(repo.path / "libs/a library").commit({"version": "the user's later work\n"})
        return repo

    @pytest.fixture(scope="class")
    @classmethod
    def lab(cls, repo):
        return open_lab(repo.path, SETTINGS)

    def test_each_tree_gets_the_commits_that_it_pins(self, lab, repo):
        output, execution = shell(lab, lab.base.id, "cat libs/*/version libs/*/deep/file")
        assert (output.split(), execution.rewritten, execution.created) == (["pinned", "deep"], (), ())

        old = repo.git("-C", "libs/a library", "rev-parse", "HEAD~2")
        moved = lab.store.overlay(lab.base.id, {"libs/a library": Entry(SUBMODULE, old)})
        assert shell(lab, moved, "cat libs/*/version")[0] == "old"

    def test_a_dropped_submodule_leaves_no_files(self, lab):
        shell(lab, tree_with(lab, {"libs/a library": None}), "test ! -e 'libs/a library'")
        assert shell(lab, lab.base.id, "cat libs/*/deep/file")[0] == "deep"

    def test_they_are_no_part_of_a_frozen_change(self, lab, tmp_path):
        copy = workspace(lab, tmp_path)
        assert (copy.tree / "libs/a library/deep/file").is_file()
        assert lab.store.freeze(copy.tree, lab.base.id, ["/deps"]) == lab.base.id

    def test_one_that_was_never_fetched_stays_empty_and_is_named(self, repo, tmp_path):
        repo.git("clone", "--quiet", ".", str(clone := tmp_path / "clone"))
        lab = open_lab(clone, SETTINGS)
        assert (shell(lab, lab.base.id, "ls libs/*")[0], lab.missing_submodules) == ("", ["libs/a library"])

        repo.git("-C", str(clone), *LOCAL, "submodule", "update", "--init")
        lab = open_lab(clone, SETTINGS)
        assert shell(lab, lab.base.id, "cat libs/*/version")[0] == "pinned"
        assert lab.missing_submodules == ["libs/a library/deep"]

        repo.git("-C", str(clone), "config", "submodule.libs/a library.update", "none")
        assert open_lab(clone, SETTINGS).missing_submodules == []

    def test_one_that_was_put_away_is_still_found(self, repo, tmp_path):
        repo.git(*LOCAL, "clone", "--quiet", "--recurse-submodules", ".", str(tmp_path / "clone"))
        repo.git("-C", str(tmp_path / "clone"), "submodule", "deinit", "--all")
        lab = open_lab(tmp_path / "clone", SETTINGS)
        assert shell(lab, lab.base.id, "cat libs/*/deep/file")[0] == "deep"


class TestLfs:
    ABSENT = f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256().hexdigest()}\nsize 9\n"

    @pytest.fixture(scope="class")
    @classmethod
    def lab(cls, tmp_path_factory):
        need("git-lfs")
        repo = Repo(tmp_path_factory.mktemp("repo"), FILES)
        repo.git("lfs", "install", "--local", "--skip-repo")
        repo.git("lfs", "track", "*.bin")
        repo.commit({"data/big one.bin": "content\n", "data/absent.bin": cls.ABSENT})
        lab = open_lab(repo.path, SETTINGS)
        assert lab.base.text("data/big one.bin").startswith("version ")
        return lab

    def test_pointers_are_filled_where_the_user_has_the_object(self, lab):
        assert shell(lab, lab.base.id, "cat data/big*")[0] == "content"
        assert shell(lab, lab.base.id, "cat data/absent.bin")[0] == self.ABSENT.strip()

    def test_only_other_content_counts_as_rewritten(self, lab):
        assert shell(lab, lab.base.id, "touch data/*")[1].rewritten == ()
        assert shell(lab, lab.base.id, "echo x > 'data/big one.bin'")[1].rewritten == ("data/big one.bin",)
        assert shell(lab, lab.base.id, "cat data/big*")[0] == "content"

    def test_a_switch_replaces_and_removes_filled_files(self, lab):
        assert shell(lab, tree_with(lab, {"data/big one.bin": "plain\n"}), "cat data/big*")[0] == "plain"
        assert shell(lab, lab.base.id, "cat data/big*")[0] == "content"
        assert shell(lab, tree_with(lab, {"data/big one.bin": None}), "ls data")[0] == "absent.bin"

    def test_a_freeze_sees_an_edit_but_not_the_filling(self, lab, tmp_path):
        copy = workspace(lab, tmp_path)
        assert Repo(copy.tree).git("status", "--porcelain", "--untracked-files=no") == ""
        assert lab.store.freeze(copy.tree, lab.base.id, ["/deps"]) == lab.base.id

        (copy.tree / "data/big one.bin").write_text("edited")
        frozen = lab.store.freeze(copy.tree, lab.base.id, ["/deps"])
        assert [change.path for change in lab.store.changes(lab.base.id, frozen)] == ["data/big one.bin"]


class TestAttributes:
    RULES = "*.csv text eol=crlf\n*.sh text eol=lf\n*.id ident\n*.ps1 text working-tree-encoding=UTF-16LE eol=crlf\n"
    CONVERTED = ("data/want.csv", "run.sh", "version.id", "wide.ps1", "old.sh")

    @pytest.fixture(scope="class")
    @classmethod
    def repo(cls, tmp_path_factory):
        repo = Repo(tmp_path_factory.mktemp("repo"), FILES | {"old.sh": b"committed before the rule\r\n"})
        converted = {"data/want.csv": b"a\r\n", "run.sh": "a\n", "version.id": "$Id$\n"}
        converted["wide.ps1"] = "é\r\n".encode("utf-16-le")
        write(repo.path, converted | {".gitattributes": cls.RULES})
        repo.git("add", ".gitattributes", *converted)
        repo.git("commit", "--message", "Add attributes")
        return repo

    @pytest.fixture(scope="class")
    @classmethod
    def lab(cls, repo):
        return open_lab(repo.path, SETTINGS)

    def contents(self, folder):
        return {path: (folder / path).read_bytes() for path in self.CONVERTED}

    def test_a_check_copy_holds_what_a_fresh_clone_does(self, lab, repo, tmp_path):
        repo.git("clone", "--quiet", ".", str(tmp_path / "clone"))
        assert lab.execute(lab.base.id, lambda checkout: self.contents(checkout.tree))[0] == self.contents(
            tmp_path / "clone"
        )

    def test_a_switch_follows_a_change_of_the_attributes_alone(self, lab):
        trees = (lab.base.id, tree_with(lab, {".gitattributes": None}), lab.base.id)
        found = [lab.execute(tree, lambda checkout: self.contents(checkout.tree))[0]["data/want.csv"] for tree in trees]
        assert found == [b"a\r\n", b"a\n", b"a\r\n"]

    def test_only_other_bytes_count_as_rewritten(self, lab):
        assert shell(lab, lab.base.id, f"touch {' '.join(self.CONVERTED)}")[1].rewritten == ()
        assert shell(lab, lab.base.id, "echo a > data/want.csv")[1].rewritten == ("data/want.csv",)

    def test_a_workspace_is_frozen_as_git_adds_and_reset_as_git_checks_out(self, lab, tmp_path):
        workspace = Workspace(tmp_path / "workspace", lab)
        workspace.build(lab.base.id)
        fresh = self.contents(workspace.path)
        assert workspace.freeze(lab.base.id) == lab.base.id

        edits = {"run.sh": b"b\r\n", "new.sh": b"c\r\n", "data/want.csv": b"d\r\n"}
        write(workspace.path, edits | {"wide.ps1": "e\r\n".encode("utf-16-le")})
        stored = {"run.sh": "b\n", "new.sh": "c\n", "data/want.csv": "d\n", "wide.ps1": "e\n"}
        assert workspace.freeze(lab.base.id) == tree_with(lab, stored)

        workspace.reset(lab.base.id, lab.base.id)
        assert self.contents(workspace.path) == fresh

    def test_a_formatters_output_is_stored_as_git_adds(self, lab):
        output = {"data/want.csv": b"b\r\n", "old.sh": b"committed before the rule\r\n"}
        assert lab.store.with_contents(lab.base.id, output) == tree_with(lab, {"data/want.csv": "b\n"})


def test_a_shallow_sparse_clone_gives_a_whole_copy(tmp_path):
    repo = Repo(tmp_path / "origin", FILES)
    repo.commit({"far/away": "here\n"})
    repo.git("clone", "--quiet", "--depth=1", "--sparse", repo.path.as_uri(), str(tmp_path / "clone"))
    assert not (tmp_path / "clone/far").exists()
    lab = open_lab(tmp_path / "clone", SETTINGS)
    output, _ = shell(lab, lab.base.id, "cat far/away; git rev-list --count HEAD; git remote")
    assert output.split() == ["here", "1"]


def test_the_users_git_settings_do_not_reach_a_copy(tmp_path, monkeypatch):
    attributes = "code.txt filter=shout export-ignore\n"
    repo = Repo(tmp_path / "repo", FILES | {".gitattributes": attributes})
    hook = tmp_path / "hooks/post-checkout"
    hook.parent.mkdir()
    hook.write_text(f"#!/bin/sh\n: > '{tmp_path}/ran'\n")
    hook.chmod(0o755)
    theirs = {"filter.shout.smudge": "sed s/base/BASE/", "core.autocrlf": "true"}
    for key, value in (theirs | {"core.hooksPath": str(hook.parent), "core.fsmonitor": str(hook)}).items():
        repo.git("config", "--global", key, value)
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))

    assert (workspace(open_lab(repo.path, SETTINGS), tmp_path / "copy").tree / "code.txt").read_bytes() == b"base\n"
    assert not (tmp_path / "ran").exists()
    assert not (tmp_path / "index").exists()
