import pytest

from autofix.contracts.errors import InputError
from autofix.runtime.remotes import locate
from tests.support.repos import Repo


@pytest.fixture
def clone(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "clone", {"a.txt": "one\n"})
    repo.git("remote", "add", "origin", "https://me:hunter22@github.com/me/prices.git")
    repo.git("remote", "add", "upstream", "git@github.com:acme/prices.git")
    monkeypatch.chdir(repo.path)
    return repo


@pytest.mark.parametrize(
    ("text", "kind", "repository"),
    [
        ("12", "local_git", "acme/prices"),
        ("#12", "local_git", "acme/prices"),
        ("https://github.com/Me/prices/issues/12", "local_git", "Me/prices"),
        ("https://github.com/acme/other/issues/12", "remote", "acme/other"),
    ],
)
def test_an_issue_means_this_clone_only_if_it_is_one_of_its_remotes(clone, home, text, kind, repository):
    source, issue = locate(home, None, None, text)
    assert (source.kind, issue.repository.path, issue.number) == (kind, repository, 12)


def test_a_named_folder_wins_and_words_stay_words(clone, home):
    assert locate(home, clone.path, None, "https://github.com/acme/other/issues/12")[0].kind == "local_git"
    assert locate(home, None, None, "https://github.com/acme/prices/issues/12 is back")[1] is None


def test_what_cannot_be_an_issue_is_refused(clone, home):
    with pytest.raises(InputError, match="checkout-pr"):
        locate(home, None, None, "https://github.com/acme/prices/pull/12")
    for name in ("origin", "upstream"):
        clone.git("remote", "remove", name)
    with pytest.raises(InputError, match="no remote on a forge"):
        locate(home, None, None, "12")
