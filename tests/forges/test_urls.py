import pytest

from autofix.contracts.errors import InputError
from autofix.contracts.publishing import IssueRef
from autofix.forges import github
from autofix.forges.urls import check_remote, issue_url, link_at, repository_at, site_of

LISTED = {"https://code.example/git": "gitea", "http://lab.example:8080": "gitlab", "https://hub.example": "github"}


@pytest.mark.parametrize(
    ("url", "repository", "is_pull"),
    [
        ("https://github.com/o/r/issues/12", "https://github.com/o/r", False),
        (" HTTPS://WWW.GitHub.com:443/o/r/issues/12/?a=b#issuecomment-1\n", "https://github.com/o/r", False),
        ("https://github.com/o/issues/pull/12/files", "https://github.com/o/issues", True),
        ("https://github.com/issues/7/issues/12", "https://github.com/issues/7", False),
        ("https://acme.ghe.com/o/.github/pull/12", "https://acme.ghe.com/o/.github", True),
        ("https://gitlab.com/a/b/c/-/work_items/12", "https://gitlab.com/a/b/c", False),
        ("http://lab.example:8080/a/b/-/merge_requests/12/diffs", "http://lab.example:8080/a/b", True),
        ("https://code.example/git/o/r/pulls/12", "https://code.example/git/o/r", True),
        ("https://atomgit.com/o/r/merge_requests/12", "https://atomgit.com/o/r", True),
    ],
)
def test_pages(url, repository, is_pull):
    link = link_at(url, LISTED)
    assert (link.repository.url, link.number, link.is_pull) == (repository, 12, is_pull)


@pytest.mark.parametrize(
    ("remote", "repository"),
    [
        ("git@github.com:o/r.git", "https://github.com/o/r"),
        ("ssh://git@ssh.github.com:443/o/r.git", "https://github.com/o/r"),
        ("https://me:secret@gitlab.com/a/b/c.git/", "https://gitlab.com/a/b/c"),
        ("ssh://git@code.example:2222/o/r", "https://code.example/git/o/r"),
    ],
)
def test_remotes(remote, repository):
    assert repository_at(remote, LISTED).url == repository


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("https://me:hunter22@github.com/o/r/issues/1", "credentials_in_url"),
        ("https://hunter22@github.com/o/r/issues/1", "credentials_in_url"),
        ("http://github.com/o/r/issues/1", "insecure_url"),
        ("http://lab.example/a/b/-/issues/1", "insecure_url"),
        ("https://github.com.evil.example/o/r/issues/1", "unknown_forge"),
        ("https://code.example/o/r/issues/1", "unknown_forge"),
        ("https://github.com/o/r", "bad_url"),
        ("https://github.com/o/../issues/1", "bad_url"),
        ("https://github.com:port/o/r/issues/1", "bad_url"),
    ],
)
def test_refused_pages(url, reason):
    with pytest.raises(InputError) as refusal:
        link_at(url, LISTED)
    assert refusal.value.reason_code == reason
    assert "hunter22" not in refusal.value.message


@pytest.mark.parametrize("remote", ["ext::sh -c id", "ext::id", "file:///etc", "--upload-pack=id", "ssh://-oX/o/r"])
def test_only_web_and_ssh_remotes_reach_git(remote):
    with pytest.raises(InputError, match="no HTTPS or SSH address"):
        check_remote(remote, LISTED)


def test_each_github_has_its_own_api():
    sites = [site_of(f"https://{host}", LISTED) for host in ("github.com", "acme.ghe.com", "hub.example")]
    assert list(map(github.api_url, sites)) == [
        "https://api.github.com",
        "https://api.acme.ghe.com",
        "https://hub.example/api/v3",
    ]


@pytest.mark.parametrize("url", ["https://github.com/o/r/issues/7", "https://gitlab.com/a/b/c/-/issues/7"])
def test_an_issues_url_has_its_forges_shape(url):
    assert issue_url(IssueRef(repository=link_at(url, {}).repository, number=7)) == url
