"""A test that hangs on the base, on real pytest."""

import pytest

from autofix.config.settings import Limits, Settings
from autofix.contracts.gates import GateStatus, not_checked
from autofix.contracts.progress import Progress
from autofix.contracts.runs import TestRef
from autofix.lab import watching
from autofix.proof.case import Case
from autofix.proof.judging import run_gates
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo

TESTS = """\
import app, signal, time
def test_first(): pass
def test_hangs(): {}
def test_last(): assert app.value() == 1
"""
IGNORES_THE_ALARM = "signal.signal(signal.SIGALRM, signal.SIG_IGN); time.sleep(600)"


class Lines(Progress):
    def __init__(self):
        self.seen = set()

    def running(self, run, text, seconds):
        self.seen.add(text)


@pytest.mark.parametrize("hang", ["time.sleep(600)", pytest.param(IGNORES_THE_ALARM, marks=pytest.mark.slow)])
def test_it_is_shown_named_and_left_out(tmp_path, monkeypatch, hang):
    monkeypatch.setattr(watching, "UPDATE_SECONDS", 0.05)
    for module in ("execution", "lab"):  # the scanner would spend seconds on each dump of the stack
        monkeypatch.setattr(f"autofix.lab.{module}.register_secrets", lambda *_: None)
    files = {"pyproject.toml": "", "app.py": "def value(): return 1\n", "tests/test_it.py": TESTS.format(hang)}
    lab = open_lab(Repo(tmp_path / "repo", files).path, Settings(limits=Limits(test_seconds=0.5)))
    progress = Lines()
    with watching.shown_on(progress):  # a new test that hangs is no reason to run the base's suite
        new = tree_with(lab, {"tests/test_new.py": "import time\ndef test_new(): time.sleep(600)"})
        assert lab.test(new, [TestRef(file="tests/test_new.py")], test_seconds=0.2).timed_out
    assert not lab.whole_base_run()
    case = Case(lab, tree_with(lab, {"app.py": "def value(): return 0 + 1\n"}))
    gates = run_gates(case, ["baseline", "suite"], progress)
    assert [gate.status for gate in gates] == [GateStatus.PASSED] * 2
    assert gates[1].message == "2 tests passed and none newly failed"
    assert "Running the existing tests: 1 of 3, now tests/test_it.py::test_hangs" in progress.seen
    [sentence] = not_checked(gates)
    assert "left out of the suite: tests/test_it.py::test_hangs." in sentence

    progress.seen.clear()
    with watching.shown_on(progress):
        later = lab.test(tree_with(lab, {"app.py": "import time\ndef value(): time.sleep(600)\n"}))
    assert [test.function for test in later.timed_out] == ["test_last"]
    assert not any("test_hangs" in line for line in progress.seen)


@pytest.mark.slow
def test_a_hang_is_ended_although_pytest_uses_the_same_timer(tmp_path):
    tests = f"import signal, time\ndef test_first(): pass\ndef test_hangs(): {IGNORES_THE_ALARM}"
    files = {"pytest.ini": "[pytest]\nfaulthandler_timeout = 500", "pyproject.toml": "", "tests/test_it.py": tests}
    lab = open_lab(Repo(tmp_path, files).path, Settings(limits=Limits(test_seconds=0.5, suite_seconds=60)))
    assert [ref.function for ref in lab.test(lab.base.id).hanging] == ["test_hangs"]


@pytest.mark.slow
def test_neither_a_file_that_hangs_while_it_loads_nor_a_leftover_thread_holds_up_the_suite(tmp_path, monkeypatch):
    monkeypatch.setattr("autofix.ecosystems.python.runner.LEAST_LOAD_SECONDS", 1)
    monkeypatch.setattr("autofix.ecosystems.python.environment._IMPORT_SECONDS", 1)
    files = {
        "pyproject.toml": "",
        "tests/test_a.py": f"import signal, time\n{IGNORES_THE_ALARM}",
        "tests/test_b.py": "import threading as t\ndef test_b(): t.Thread(target=t.Event().wait).start()",
    }
    lab = open_lab(Repo(tmp_path, files).path, Settings(limits=Limits(test_seconds=1)))
    run = lab.test(lab.base.id)
    assert (run.problem, [ref.file for ref in run.hanging]) == (None, ["tests/test_a.py"])
    assert {test.file: test.outcome for test in run.results} == {
        "tests/test_a.py": "failed",
        "tests/test_b.py": "passed",
    }
    assert run.execution.seconds < 60
