import os
from pathlib import Path

import pytest

from autofix.contracts.errors import InputError
from autofix.contracts.sources import SourceKind
from autofix.sources import source_at
from autofix.sources.folder.snapshot import MOST_BYTES
from tests.sources.folder.support import picture
from tests.support.repos import Repo, write


@pytest.fixture
def root(tmp_path):
    write(tmp_path / "project", {"app/main.py": "text"})
    return tmp_path / "project"


@pytest.fixture
def take(home):
    def files_taken(folder, base=None):
        store, origin = source_at(folder, home).take(home.jobs / "job/git", base)
        assert origin.kind is SourceKind.LOCAL_DIRECTORY
        return {path: store.blob(entry.oid) for path, entry in store.entries(origin.base).items()}

    return files_taken


def refusal(take, *arguments):
    with pytest.raises(InputError) as raised:
        take(*arguments)
    return raised.value.reason_code


def test_takes_exact_bytes_under_any_name_and_leaves_the_folder_alone(root, take):
    odd = {":(top)x": b"1", "a\nb": b"2", "[id] 树.ts": b"3\r\n", "-rf": b"4", ".gitattributes": b"* text\n"}
    write(root, odd)
    (root / "app/link").symlink_to("../-rf")
    Repo(root / "vendor/lib", {"lib.py": "5"})
    before = picture(root)
    assert take(root) == odd | {"app/main.py": b"text", "app/link": b"../-rf", "vendor/lib/lib.py": b"5"}
    assert picture(root) == before


def test_leaves_out_what_is_ignored_generated_or_secret(root, take):
    left_out = [".env", "app/.env.local", "node_modules/a/b.js", "any-name/pyvenv.cfg", "out/a", "app/a.log"]
    kept = [".env.example", ".env.test", "a.log", "app/out"]
    write(
        root, dict.fromkeys(left_out + kept, "") | {".gitignore": "out/\r\n!.env.test\r\n", "app/.gitignore": "*.log"}
    )
    (root / "any-name/python").symlink_to("/usr/bin/python3")
    os.mkfifo(root / "out/pipe")
    assert set(take(root)) == {*kept, ".gitignore", "app/.gitignore", "app/main.py"}


@pytest.mark.parametrize("target", ["../../elsewhere", "{root}/app/main.py", "../../project/app", "up/.."])
def test_refuses_a_link_that_leads_out_of_a_copy(root, take, target):
    (root / "app/up").symlink_to("..")
    (root / "app/link").symlink_to(target.format(root=root))
    assert refusal(take, root) == "escaping_link"


def test_refuses_a_special_file(root, take):
    os.mkfifo(root / "app/pipe")
    assert refusal(take, root) == "special_file"


def test_refuses_the_root_the_home_and_its_own_places(take, home, root, monkeypatch):
    home.workspaces.mkdir(parents=True)
    for folder in (Path("/"), Path.home(), Path.home().parent, home.root, home.workspaces):
        assert refusal(take, folder) == "unsafe_source"
    monkeypatch.setenv("HOME", str(root))
    assert refusal(take, home.root.parent) == "unsafe_source"


def test_refuses_a_folder_past_the_limit(root, take):
    with (root / "data").open("wb") as sparse:
        sparse.truncate(MOST_BYTES)
    assert refusal(take, root) == "folder_too_large"


def test_a_folder_has_no_branch(root, take):
    assert refusal(take, root, "main") == "no_repository"


@pytest.mark.parametrize("remains", [{".git": "gitdir: ../moved"}, {".git/config": ""}])
def test_a_damaged_repository_is_no_plain_folder(root, take, remains):
    write(root, remains)
    assert refusal(take, root) == "unusable_repository"


def test_credentials_stay_out_but_their_look_alikes_do_not(root, take):
    key = "-----BEGIN " + "PRIVATE KEY-----\nabc\n"
    secret = dict.fromkeys(
        ["deploy/id_ed25519", ".git-credentials", "prod.env", "conf [1]/secrets.yml", ".kube/config"], "x"
    )
    secret |= {"tls/server.pem": key, "cloud-4711.json": f'{{"private_key": "{key}"}}', ".npmrc": "//r/:_authToken=abc"}
    harmless = {
        "web/.npmrc": "//r/:_authToken=${NPM_TOKEN}",
        "tls/ca.pem": "-----BEGIN CERTIFICATE-----",
        "secrets.py": "",
    }
    harmless |= {"tests/server.pem": key, "wanted.key": key, ".gitignore": "!wanted.key\n", ".env.example": ""}
    write(root, secret | harmless)
    assert set(take(root)) & {*secret, *harmless} == set(harmless)
