import subprocess

import pytest

from autofix.contracts.errors import EnvironmentFault
from autofix.host.git import Git
from autofix.report.signing import sign, signer
from tests.support.jobs import eventually
from tests.support.repos import Repo
from tests.support.tools import need


@pytest.fixture
def repo(tmp_path):
    subprocess.run([need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    repo = Repo(tmp_path / "repo")
    repo.git("config", "gpg.format", "ssh")
    repo.git("config", "user.signingKey", str(tmp_path / "key.pub"))
    return repo


def test_a_signer_has_a_name_only_if_the_reader_lists_the_key(repo, tmp_path):
    git = Git(repo.path)
    signature = sign(git, b"claims")
    assert "not among your allowed signers (SHA256:" in signer(git, b"claims", signature)
    (tmp_path / "signers").write_text(f"test@example.com {(tmp_path / 'key.pub').read_text()}")
    repo.git("config", "gpg.ssh.allowedSignersFile", str(tmp_path / "signers"))
    assert signer(git, b"claims", signature) == "test@example.com"
    assert (signer(git, b"other claims", signature), signer(git, b"claims", "")) == (None, None)
    repo.git("config", "gpg.ssh.revocationFile", str(tmp_path / "key.pub"))
    assert "not among" in signer(git, b"claims", signature)


def test_a_key_that_only_an_agent_holds(repo, tmp_path_factory, tmp_path, monkeypatch):
    socket = tmp_path_factory.mktemp("s") / "a"
    monkeypatch.setenv("SSH_AUTH_SOCK", str(socket))
    repo.git("config", "user.signingKey", f"key::{(tmp_path / 'key.pub').read_text().strip()}")
    with subprocess.Popen([need("ssh-agent"), "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            eventually(socket.exists)
            subprocess.run([need("ssh-add"), "-q", tmp_path / "key"], check=True)
            (tmp_path / "key").unlink()
            assert signer(Git(repo.path), b"claims", sign(Git(repo.path), b"claims"))
        finally:
            agent.terminate()


def test_a_key_for_gpg_signs_nothing_and_a_lost_key_is_a_fault(repo, tmp_path):
    (tmp_path / "key").unlink()
    with pytest.raises(EnvironmentFault, match="key"):
        sign(Git(repo.path), b"claims")
    repo.git("config", "gpg.format", "openpgp")
    assert sign(Git(repo.path), b"claims") is None
