"""A guess about a file or a token asks for review, and only a fact rejects."""

import base64
import random
import string

import pytest

from autofix.contracts.gates import GateStatus
from autofix.host.store import FILE, SUBMODULE, Entry
from autofix.proof.case import Case
from autofix.proof.gates import policy, secrets
from tests.support.labs import open_lab
from tests.support.repos import Repo

_chance = random.Random(1)
SLACK = "xoxb-" + "-".join(
    "".join(_chance.choices(letters, k=length))
    for letters, length in ((string.digits, 12), (string.digits, 13), (string.ascii_letters, 24))
)
JWT = ".".join(
    base64.urlsafe_b64encode(part).decode().rstrip("=")
    for part in (b'{"alg":"HS256","typ":"JWT"}', b'{"sub":"4711","iat":1600000000}', _chance.randbytes(32))
)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    files = {"pyproject.toml": "", "logo.png": "\0", "tests/test_old.py": "def test_old(): pass\n"}
    return open_lab(Repo(tmp_path_factory.mktemp("policy"), files).path)


def case_of(lab, path, content, **options):
    return Case(lab, lab.store.overlay(lab.base.id, {path: Entry(FILE, lab.store.add_blob(content))}), **options)


@pytest.mark.parametrize(
    ("path", "content", "by_agent", "status"),
    [
        (".env.example", b"KEY=\n", True, GateStatus.REVIEW),
        (".env.local", b"KEY=\n", False, GateStatus.FAILED),
        (".claude/.env.example", b"KEY=\n", False, GateStatus.FAILED),
        (".husky/pre-commit", b"npm test\n", False, GateStatus.FAILED),
        (".pre-commit-config.yaml", b"repos: []\n", False, GateStatus.REVIEW),
        (".pre-commit-config.yaml", b"repos: []\n", True, GateStatus.FAILED),
        ("AGENTS.md", b"Be brief.\n", False, GateStatus.REVIEW),
        ("AGENTS.md", b"Be brief.\n", True, GateStatus.FAILED),
        (".claude/settings.json", b"{}\n", False, GateStatus.FAILED),
        ("logo.png", b"\0\1", True, GateStatus.REVIEW),
        ("new.bin", b"\0\1", False, GateStatus.FAILED),
        ("app.rc", "text".encode("utf-16"), True, GateStatus.REVIEW),
        (".github/workflows/ci.yml", b"on: push\n", False, GateStatus.REVIEW),
        (".github/workflows/ci.yml", b"on: push\n", True, GateStatus.FAILED),
    ],
)
def test_policy(lab, path, content, by_agent, status):
    assert policy.judge(case_of(lab, path, content, must_have_test=by_agent)).status is status


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "token", "encoding", "status"),
    [
        ("tests/test_it.py", JWT, "utf-8", GateStatus.REVIEW),
        ("app.py", JWT, "utf-8", GateStatus.FAILED),
        ("tests/test_it.py", SLACK, "utf-8", GateStatus.FAILED),
        (".env.example", SLACK, "utf-16", GateStatus.FAILED),
    ],
    ids=["made up in a test", "in code", "issued, in a test", "issued, in UTF-16"],
)
def test_secrets(lab, path, token, encoding, status):
    assert secrets.judge(case_of(lab, path, f'TOKEN = "{token}"\n'.encode(encoding))).status is status


@pytest.mark.parametrize(("by_agent", "reason"), [(False, "dependency_changed"), (True, "submodule")])
def test_only_a_person_may_move_a_submodule(lab, by_agent, reason):
    before, after = (lab.store.overlay(lab.base.id, {"vendor": Entry(SUBMODULE, it * 40)}) for it in "ab")
    with_submodule = lab.at(lab.store.commit(before, None, "Add a submodule"))
    assert policy.judge(Case(with_submodule, after, must_have_test=by_agent)).reason_code == reason
    assert policy.judge(Case(lab, before)).reason_code == "submodule"
