"""Real git over a stand-in for ssh, which runs the server's side here."""

import pytest

from autofix.contracts.errors import AutofixError
from autofix.host import files
from autofix.sources.base import DeliveryRequest
from autofix.sources.remote import Remote
from tests.support.repos import Repo


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "ssh").write_text('for last; do :; done\nexec sh -c "git ${last#git-}"\n')
    monkeypatch.setenv("GIT_SSH_COMMAND", f"sh {tmp_path / 'ssh'}")
    repo = Repo(tmp_path / "server", {"a.txt": "one\n"})
    repo.git("branch", "--move", "trunk")
    repo.url = f"ssh://git@localhost{repo.path}"
    return repo


def test_each_job_starts_from_what_the_server_has_now(server, home, tmp_path):
    store, origin = Remote(server.url, home).take(tmp_path / "first", None)
    assert (origin.base, origin.base_branch) == (server.git("rev-parse", "HEAD"), "refs/heads/trunk")
    [mirror] = (home.cache / "mirrors").glob("*.git")
    (mirror / "refs/heads/trunk.lock").touch()
    newer = server.commit({"a.txt": "two\n"})

    assert Remote(server.url, home).tip(store, origin) == newer
    assert Remote(server.url, home).take(tmp_path / "second", "trunk")[1].base == newer


def test_a_delivery_outlives_the_cache_and_leaves_the_server_alone(server, home, tmp_path):
    store, origin = Remote(server.url, home).take(tmp_path / "store", None)
    tree, refs = store.overlay(store.tree_of(origin.base), {"a.txt": None}), server.git("for-each-ref")
    files.remove(home.cache)
    source = Remote(server.url, home)

    delivery = source.deliver(
        store, origin, source.prepare(store, origin, DeliveryRequest("1", tmp_path, tree, "Bug", "", None))
    )

    files.remove(home.cache)
    assert server.git("for-each-ref") == refs
    server.git("fetch", str(store.path), delivery.branch)
    assert server.git("rev-parse", "FETCH_HEAD^{tree}", "FETCH_HEAD^").split() == [tree, origin.base]


def test_a_bad_address_is_refused_with_its_reason(server, home, tmp_path):
    with pytest.raises(AutofixError, match="holds credentials") as refusal:
        Remote("https://me:hunter22@localhost/o/r", home)
    assert "hunter22" not in refusal.value.message
    with pytest.raises(AutofixError, match="does not appear to be a git repository"):
        Remote(f"{server.url}-gone", home).take(tmp_path / "store", None)


def test_a_damaged_mirror_is_made_anew(server, home, tmp_path):
    Remote(server.url, home).take(tmp_path / "first", None)
    blob = server.git("rev-parse", "HEAD:a.txt")
    [stored] = home.cache.glob(f"mirrors/*.git/objects/{blob[:2]}/{blob[2:]}")
    stored.unlink()
    stored.write_bytes(b"damaged")

    store, _ = Remote(server.url, home).take(tmp_path / "second", None)

    assert store.blob(blob) == b"one\n"
