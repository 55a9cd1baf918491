import io
import os

import keyring
import pytest
from keyring.backend import KeyringBackend

from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.forges import ForgeSite, Repository
from autofix.contracts.publishing import IssueRef
from autofix.forges import connect, credentials
from autofix.forges.tokens import Credential
from autofix.forges.transport import signed_in
from autofix.forges.urls import repository_at
from autofix.host.git import Git
from autofix.host.redact import redact
from autofix.runtime.accounts import allow_pushes_to, may_push_to
from tests.support.repos import Repo

GITHUB = ForgeSite(kind="github", url="https://github.com")
ENTERPRISE = ForgeSite(kind="github", url="https://hub.example")
GITLAB = ForgeSite(kind="gitlab", url="https://gitlab.com")
OWN_GITLAB = ForgeSite(kind="gitlab", url="https://lab.example")
GITEA = ForgeSite(kind="gitea", url="https://tea.example:3000")
CODEBERG = ForgeSite(kind="gitea", url="https://codeberg.org")
SITES = (GITHUB, ENTERPRISE, GITLAB, OWN_GITLAB, GITEA, CODEBERG)


@pytest.fixture
def keychain():
    class InMemory(KeyringBackend):
        priority = 0

        def get_password(self, service, username):
            return stored.get((service, username))

        def set_password(self, service, username, password):
            stored[service, username] = password

    stored, before = {}, keyring.get_keyring()
    keyring.set_keyring(InMemory())
    yield
    keyring.set_keyring(before)


@pytest.mark.parametrize(
    ("variables", "receivers"),
    [
        ({"GITHUB_TOKEN": "planted\n"}, [GITHUB]),
        ({"GITHUB_TOKEN": "planted", "GITHUB_SERVER_URL": "https://hub.example"}, [ENTERPRISE]),
        ({"GH_ENTERPRISE_TOKEN": "planted"}, []),
        ({"GH_ENTERPRISE_TOKEN": "planted", "GH_HOST": "hub.example"}, [ENTERPRISE]),
        ({"GITLAB_TOKEN": "planted"}, [GITLAB]),
        ({"GITLAB_TOKEN": "planted", "GITLAB_HOST": "https://lab.example/"}, [OWN_GITLAB]),
        ({"GITEA_TOKEN": "planted"}, []),
        ({"GITEA_TOKEN": "planted", "GITEA_HOST": "tea.example:3000"}, [GITEA]),
    ],
)
def test_a_variable_serves_one_host(monkeypatch, variables, receivers):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert [site for site in SITES if credentials.find(site, "o")] == receivers


def test_gitcode_and_atomgit_are_one_forge(keychain, home, monkeypatch):
    """GitCode's documentation gives both hosts for the same API."""
    ours, theirs = (repository_at(f"https://{host}/o/r", {}) for host in ("gitcode.com", "atomgit.com"))
    assert (ours.same_as(theirs), theirs.same_as(ours)) == (True, True)
    assert not ours.same_as(repository_at("https://atomgit.com/o/other", {}))
    assert IssueRef(repository=ours, number=1).key == IssueRef(repository=theirs, number=1).key
    assert connect(ours).upload_url(f"{theirs.url}/attachment/uploads/a") == f"{ours.url}/attachment/uploads/a"
    allow_pushes_to(home, theirs)
    assert may_push_to(home, ours)
    monkeypatch.setenv("GITCODE_TOKEN", "from-a-variable")
    monkeypatch.setenv("GITCODE_HOST", "atomgit.com")
    assert credentials.find(ours.site, "o").token == "from-a-variable"
    credentials.store(theirs.site, None, Credential("for-the-host", "the test"))
    assert credentials.find(ours.site, "o").token == "for-the-host"


def test_the_keychain_prefers_the_owner_then_the_host(keychain, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "from-a-variable")
    credentials.store(GITHUB, "Acme", Credential("for-acme", "the test", "bot"))
    assert credentials.find(GITHUB, "other").token == "from-a-variable"
    credentials.store(GITHUB, None, Credential("for-the-host", "the test"))

    found = credentials.find(GITHUB, "acme")

    assert (found.token, found.username) == ("for-acme", "bot")
    assert "for-acme" not in repr(found) + redact("for-acme")
    assert credentials.find(GITHUB, "other").token == "for-the-host"
    assert credentials.find(ENTERPRISE, "acme") is None


def test_without_a_keychain_the_error_names_the_variables():
    with pytest.raises(EnvironmentFault, match=r"GITEA_TOKEN together with GITEA_HOST=tea\.example:3000"):
        credentials.store(GITEA, None, Credential("planted", "the test"))


def test_a_token_that_could_not_be_a_header_is_refused_unshown():
    with pytest.raises(InputError, match="odd characters") as refusal:
        Credential("plan\nted", "GH_TOKEN")
    assert "plan" not in refusal.value.message


def test_gh_is_asked_without_the_token_variables(tmp_path, monkeypatch):
    (tmp_path / "gh").write_text('#!/bin/sh\necho "${GH_ENTERPRISE_TOKEN:-$1-$2-$4}"\n')
    (tmp_path / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "for-some-other-host")

    assert credentials.find(ENTERPRISE, "o").token == "auth-token-hub.example"


def test_git_gets_the_token_for_its_own_host_only_and_stores_none(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "repo")
    repo.git("config", "--global", "credential.helper", f"store --file {tmp_path / 'stored'}")
    monkeypatch.setenv("GH_TOKEN", "planted-for-git")
    git = signed_in(Git(repo.path), connect(Repository(site=GITHUB, path="o/r")))

    own = git.attempt("credential", "fill", stdin=b"url=https://github.com/o/r.git\n")
    git.raw("credential", "approve", stdin=own.stdout)

    assert b"password=planted-for-git" in own.stdout
    assert not (tmp_path / "stored").exists()
    for other in ("https://github.com.example/o/r", "http://github.com/o/r", "https://github.com:8443/o/r"):
        assert not git.attempt("credential", "fill", stdin=f"url={other}\n".encode()).ok


def test_the_commands_store_a_token_and_never_show_it(keychain, user, monkeypatch):
    account = ("--host", "gitlab.com", "--owner", "acme")
    assert user.ask("credential-status", *account)["configured"] is False
    monkeypatch.setattr("sys.stdin", io.StringIO("a-piped-token\r\n"))

    shown = [
        user.run("credential-set", *account, "--username", "bot"),
        user.run("credential-status", *account, "--json"),
    ]

    assert credentials.find(GITLAB, "acme").token == "a-piped-token"
    assert (shown[1].json["configured"], shown[1].json["username"]) == (True, "bot")
    assert "a-piped-token" not in repr(shown)
    assert user.ask("credential-status", "--host", "lab.example")["error"]["reasonCode"] == "unknown_forge"
