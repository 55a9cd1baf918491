"""Long runs are shown, logged when they are stopped, and ended once the verdict is known."""

import socket
from pathlib import Path

import pytest

from autofix.contracts.errors import Stopped
from autofix.contracts.gates import GateStatus
from autofix.contracts.progress import Progress
from autofix.host import stop
from autofix.lab import watching
from autofix.lab.run_notes import running_in, unfinished_log
from autofix.proof import judging
from autofix.proof.case import Case, Judgement
from autofix.proof.gates import checks, suite
from tests.lab.scripted import FILES, SETTINGS, shell
from tests.support.labs import open_lab
from tests.support.repos import Repo
from tests.support.tools import need


@pytest.fixture
def lab(tmp_path):
    return open_lab(Repo(tmp_path / "repo", FILES).path, SETTINGS)


def test_an_install_shows_its_last_line_and_leaves_a_log_when_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "UPDATE_SECONDS", 0.05)
    script = "echo first; echo from https://me:hunter22@localhost/ >&2; sleep 20\n"
    lab = open_lab(Repo(tmp_path / "repo", FILES | {"setup.sh": script}).path, SETTINGS)
    line = "Setting up a check copy: from https://[redacted]@localhost/"
    with pytest.raises(Stopped), stop.when(lambda: running_in(lab.folder) == [line]):
        lab.pool.environment()
    assert running_in(lab.folder) == []
    assert "first\nfrom https://[redacted]@localhost/\n" in Path(unfinished_log(lab.folder)).read_text()


@pytest.mark.parametrize(("gives_feedback", "seconds", "reason"), [(False, 20, "not_reached"), (True, 0.5, None)])
def test_a_failure_ends_the_checks_unless_an_agent_needs_them(lab, monkeypatch, gives_feedback, seconds, reason):
    def lint(case):
        shell(lab, case.tree, f"sleep {seconds}")
        return Judgement(GateStatus.PASSED, None, "Nothing new")

    monkeypatch.setattr(judging, "GRACE_SECONDS", 0)
    monkeypatch.setattr(checks, "judge", lint)
    monkeypatch.setattr(suite, "judge", lambda _: Judgement(GateStatus.FAILED, "new_failure", "A test failed"))
    gates = judging.run_gates(Case(lab, lab.base.id, gives_feedback=gives_feedback), ["suite", "checks"], Progress())
    assert [gate.reason_code for gate in gates] == ["new_failure", reason]


@pytest.mark.slow
def test_a_package_manager_does_not_retry_without_a_network(tmp_path):
    need("npm")
    lab = open_lab(Repo(tmp_path / "repo", {"package.json": '{"scripts": {"test": "node --test"}}'}).path)
    lab.pool.environment()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        registry = f"http://127.0.0.1:{closed.getsockname()[1]}"
        said, _ = shell(lab, lab.base.id, f"! npm view x --no-update-notifier --loglevel http --registry {registry}")
    assert "attempt 1 failed" in said
    assert "attempt 2" not in said
