import pytest

from autofix.host.git import Git
from autofix.sources.working_tree import default_base, working_tree
from tests.support.repos import Repo, write


@pytest.fixture
def repo(own_environment, tmp_path):
    return Repo(tmp_path / "project", {"a.txt": "a\n", "gone.txt": "gone\n", ".gitignore": "*.log\n"})


def test_the_tree_is_the_one_that_git_add_would_make(repo):
    write(repo.path, {"a.txt": "staged\n", "forced.log": "kept\n", ".git/info/exclude": "mine.txt\n"})
    repo.git("add", "--force", "a.txt", "forced.log")
    write(repo.path, {"a.txt": "newer\n", "gone.txt": None, "new/b.txt": "b\n", "run.log": "x\n", "mine.txt": "x\n"})

    with working_tree(Git(repo.path)) as (_, tree):
        assert repo.git("show", ":a.txt") == "staged"

    repo.git("add", "--all")
    assert tree == repo.git("write-tree")


def test_the_base_is_where_the_branch_left_the_default_one(repo, tmp_path):
    repo.git("branch", "--move", "develop")
    repo.git("clone", "--quiet", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.commit({"local.txt": "not pushed\n"})
    assert default_base(Git(clone.path)) == "HEAD"

    clone.git("switch", "--create", "from-local")
    assert default_base(Git(clone.path)) == "refs/heads/develop"

    repo.commit({"a.txt": "newer\n"})
    clone.git("fetch", "--quiet")
    clone.git("switch", "--create", "from-remote", "origin/develop")
    assert default_base(Git(clone.path)) == "refs/remotes/origin/develop"
