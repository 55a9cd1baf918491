import subprocess

import pytest

from autofix.contracts.errors import EnvironmentFault
from autofix.host.store import FILE, Entry
from autofix.sources import source_at
from autofix.sources.base import DeliveryRequest
from tests.support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo", {"code.py": "one\n"})


class Courier:
    def __init__(self, repo, home):
        self.source = source_at(repo.path, home)
        self.folder = repo.path.with_name("job")
        self.store, self.origin = self.source.take(self.folder / "git", None)

    def prepare(self, content, earlier=None):
        tree = self.store.overlay(self.origin.base, {"code.py": Entry(FILE, self.store.add_blob(content))})
        proposal = DeliveryRequest("job-abcdef", self.folder, tree, "Çà casse!", "Mend it", earlier)
        return self.source.prepare(self.store, self.origin, proposal)

    def deliver(self, delivery):
        return self.source.deliver(self.store, self.origin, delivery)


def test_the_commit_has_the_users_sign_off_and_signature(repo, home, tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    settings = {"gpg.format": "ssh", "user.signingkey": tmp_path / "key", "commit.gpgsign": 1, "format.signoff": 1}
    for key, value in settings.items():
        repo.git("config", key, str(value))
    courier = Courier(repo, home)

    delivery = courier.deliver(courier.prepare(b"two\n"))

    assert delivery.branch == "autofix/ca-casse-abcdef"
    commit = repo.git("cat-file", "commit", delivery.branch)
    assert "BEGIN SSH SIGNATURE" in commit
    assert commit.endswith("Mend it\n\nSigned-off-by: Test User <test@example.com>")


def test_a_delivery_survives_a_kill_and_a_garbage_collection(repo, home):
    courier = Courier(repo, home)
    intent = courier.prepare(b"two\n")
    assert repo.git("branch", "--list", "autofix/*") == ""
    repo.git("prune", "--expire=now")
    lock = repo.path / f".git/refs/heads/{intent.branch}.lock"
    lock.parent.mkdir()
    lock.touch()

    assert courier.deliver(intent) == courier.deliver(intent)
    assert repo.git("show", f"{intent.branch}:code.py") == "two"


def test_a_branch_that_is_checked_out_is_not_moved(repo, home):
    courier = Courier(repo, home)
    first = courier.deliver(courier.prepare(b"two\n"))
    repo.git("switch", first.branch)

    second = courier.deliver(courier.prepare(b"three\n", first))

    assert (second.branch, second.parent) == (f"{first.branch}-2", first.commit)
    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")) == (first.commit, "")


def test_a_job_holds_nothing_later_than_its_base(repo, home):
    repo.git("tag", "--annotate", "--message=One", "v1")
    later = repo.commit({"code.py": "the answer\n"})
    repo.git("tag", "v2")
    repo.git("switch", "--detach", "v1")

    courier = Courier(repo, home)

    assert (courier.store.git.text("tag"), courier.origin.base_branch) == ("v1", None)
    assert not courier.store.git.attempt("cat-file", "-e", later).ok


def partial_clone(repo, kind):
    repo.commit({"far/away": "old\n"})
    repo.commit({"far/away": "here\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.path.with_name("clone")
    repo.git("clone", "--quiet", f"--filter={kind}", "--sparse", repo.path.as_uri(), str(clone))
    return Repo(clone)


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_sparse_clone_gives_every_file_and_takes_a_delivery(repo, home, kind):
    clone = partial_clone(repo, kind)
    courier = Courier(clone, home)
    assert courier.store.git.text("show", f"{courier.origin.base}:far/away") == "here"
    assert clone.git("show", f"{courier.deliver(courier.prepare(b'two')).branch}:code.py") == "two"
    assert not (clone.path / "far").exists()

    store, origin, branch = courier.source.take_branch(courier.folder / "earlier", "HEAD~", "HEAD")
    assert [store.git.text("show", f"{commit}:far/away") for commit in (origin.base, branch.head)] == ["old", "here"]


def test_a_partial_clone_that_cannot_reach_its_remote_names_the_remedy(repo, home):
    clone = partial_clone(repo, "blob:none")
    repo.path.rename(repo.path.with_name("gone"))
    with pytest.raises(EnvironmentFault, match=r"(?s)is a partial clone.*`git fetch` works"):
        Courier(clone, home)


def test_a_warning_from_git_is_not_read_as_its_answer(repo, home):
    repo.git("config", "--global", "core.fsyncObjectFiles", "true")
    assert b"warning" in subprocess.run(["git", "status"], cwd=repo.path, capture_output=True, check=True).stderr
    courier = Courier(repo, home)
    assert courier.source.location == str(repo.path)
    assert repo.git("show", f"{courier.deliver(courier.prepare(b'two')).branch}:code.py") == "two"


def test_a_clone_that_lost_an_old_file_serves_the_commits_without_it(repo, home, tmp_path):
    lost = repo.git("rev-parse", "HEAD:code.py")
    repo.commit({"code.py": "two\n"})
    (repo.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    source = source_at(repo.path, home)
    store, origin = source.take(tmp_path / "new", None)
    assert store.git.text("show", f"{origin.base}:code.py") == "two"
    with pytest.raises(EnvironmentFault, match=r"lacks the content of code\.py"):
        source.take(tmp_path / "old", "HEAD~")
