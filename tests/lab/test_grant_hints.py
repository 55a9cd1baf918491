from pathlib import Path

import pytest

from autofix.config.settings import Grants, Settings
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.runs import Failure, FailureKind, Outcome, TestResult
from autofix.lab import grant_hints
from tests.support.labs import open_lab
from tests.support.repos import Repo, write

PROJECT = {
    "package.json": '{"scripts": {"test": "node --test"}}',
    ".gitignore": ".env*\n*local*\nkeys/\n",
    ".npmrc": "//packages.example.com/:_authToken=${ACME_TOKEN}\n",
    "app/settings.js": "process.env.API_KEY, process.env.DB_URL, process.env.UNSET, process.env.GITHUB_TOKEN",
}
OWN_FILES = {
    ".env": "DB_URL=real\n",
    ".env.test": "export DB_URL=test\n",
    "app/local_settings.py": "",
    "app/config.local.js": "",
    "app/untracked.js": "",
    "keys/test.pem": "",
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("needy"), PROJECT)
    write(repo.path, OWN_FILES)
    return open_lab(repo.path, Settings(grants=Grants(ports=(9000,))))


def failing(message):
    failure = Failure(kind=FailureKind.FIXTURE, message=message)
    return [TestResult(id="t", file="t", function="t", outcome=Outcome.FAILED, failure=failure)]


@pytest.mark.parametrize(
    ("message", "grants"),
    [
        ('connection to server at "localhost" (127.0.0.1), port 5433 failed: Connection refused', {"ports": [5433]}),
        ("Error: connect ECONNREFUSED ::1:6380", {"ports": [6380]}),
        ("dial tcp 127.0.0.1:8081: connect: permission denied", {"ports": [8081]}),
        ("Connection to localhost:5432 refused.", {"ports": [5432]}),
        ("Can't connect to MySQL server on '127.0.0.1' (111)", {"ports": [3306]}),
        ("connect ECONNREFUSED 127.0.0.1:9000", {}),
        ("expected 'http://localhost:3000' to equal ''", {}),
        ("KeyError: 'API_KEY'", {"env": ["API_KEY"]}),
        ("Set the DB_URL environment variable", {"files": [".env.test"]}),
        ("KeyError: 'UNSET'", {}),
        ("KeyError: 'CLOUD_SECRET'", {}),
        ("KeyError: 'GITHUB_TOKEN'", {}),
        ("No module named 'app.local_settings'", {"files": ["app/local_settings.py"]}),
        ("Cannot find module './config.local'", {"files": ["app/config.local.js"]}),
        ("ENOENT: no such file or directory, open 'keys/test.pem'", {"files": ["keys/test.pem"]}),
        ("No such file or directory: '.env.test'", {"files": [".env.test"]}),
        ("Cannot find module './untracked'", {}),
    ],
)
def test_the_grant_that_a_failure_asks_for(lab, monkeypatch, message, grants):
    for name in ("API_KEY", "CLOUD_SECRET", "GITHUB_TOKEN"):
        monkeypatch.setenv(name, "set")
    assert grant_hints.of_tests(lab, failing(message)) == grant_hints.GrantHints(Grants(**grants))


@pytest.mark.parametrize(
    ("message", "remark"),
    [
        ("getaddrinfo EAI_AGAIN example.com", "no network"),
        ("FetchError: [GET] https://example.com: <no response> fetch failed", "no network"),
        ('connection to server on socket "/run/postgresql/.s.PGSQL.5432" failed: No such file', "use 127.0.0.1"),
    ],
)
def test_what_no_grant_gives_is_said(lab, message, remark):
    hint = grant_hints.of_tests(lab, failing(message)).hint(lab)
    assert remark in hint
    assert "autofix config" not in hint


def test_a_refused_download_is_offered_the_logins_that_the_user_has(lab, monkeypatch):
    fault = EnvironmentFault("setup_failed", "npm error code E401")
    assert grant_hints.explained(lab, fault).message == fault.message
    monkeypatch.setenv("ACME_TOKEN", "set")
    monkeypatch.setenv("AUTOFIX_HOME", str(lab.home.root))
    write(Path.home(), {".npmrc": "//packages.example.com/:_authToken=mine", ".yarnrc.yml": "enableColors: false"})
    offer = f"autofix config grant --registry-env ACME_TOKEN --registry-file .npmrc --source-path {lab.source}"
    assert grant_hints.explained(lab, fault).message.endswith(offer)
