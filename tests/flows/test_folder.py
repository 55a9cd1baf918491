"""A plain folder, as its user sees it."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.sources.folder.support import picture
from tests.support.jobs import BUGGY, FIXED, ISSUE, NEW_TEST, REPAIR

pytestmark = pytest.mark.slow
DIES_BETWEEN_THE_TWO_FILES = """
import os, signal, sys
from autofix.cli import error_handler
second = os.path.abspath("tests/test_empty.py")
sys.addaudithook(lambda event, on: event == "os.rename" and on[1] == second and os.kill(os.getpid(), signal.SIGKILL))
error_handler.run(sys.argv[1:])
"""


@pytest.fixture
def folder(user):
    shutil.rmtree(user.repo.path / ".git")
    return user.repo.path


def crash(user, *arguments):
    done = subprocess.run([sys.executable, "-c", DIES_BETWEEN_THE_TWO_FILES, *arguments], capture_output=True)
    assert done.returncode == -signal.SIGKILL, done.stderr
    assert (Path("stats.py").read_text(), Path("tests/test_empty.py").exists()) == (FIXED, False)


def test_an_edit_blocks_a_kill_is_recovered_and_feedback_is_written_back_too(user, folder):
    job = ("--job", user.ask("start", ISSUE)["jobId"])
    Path("stats.py").write_text(BUGGY + "# mine\n")
    reworded = FIXED.replace("numbers", "values")
    agent = user.agent(repair=[REPAIR, {"files": {"stats.py": reworded}}])
    assert user.ask("resume", *job, *agent)["reasonCode"] == "source_changed"
    assert Path("stats.py").read_text() == BUGGY + "# mine\n"
    assert user.ask("status", *job)["backupPath"] is None

    Path("stats.py").write_text(BUGGY)
    crash(user, "resume", *job)
    assert user.ask("next", *job)["stage"] == "source_delivery"
    assert user.ask("resume", *job)["verdict"] == "tested"
    status = user.ask("status", *job)
    assert (status["sourceKind"], status["deliveryStatus"]) == ("local_directory", "delivered")
    assert picture(Path(status["deliveryPath"])) == picture(Path(status["verifiedCopyPath"])) == picture(folder)
    assert (Path("stats.py").read_text(), Path("tests/test_empty.py").read_text()) == (FIXED, NEW_TEST)
    assert Path(status["backupPath"], "stats.py").read_text() == BUGGY

    second = user.ask("revise", *job, "--feedback", "Name the argument `values`.")
    assert (Path("stats.py").read_text(), Path(second["backupPath"], "stats.py").read_text()) == (reworded, FIXED)

    assert user.ask("apply", *job)["applied"] is False
    Path("stats.py").write_text(BUGGY)
    assert user.ask("apply", *job)["files"] == ["stats.py"]
    assert Path("stats.py").read_text() == reworded


def test_cancel_undoes_a_killed_write_back_once_its_backup_is_sound(user, folder):
    old = picture(folder)
    job = ("--job", user.ask("start", ISSUE)["jobId"])
    crash(user, "resume", *job, *user.agent())
    saved = Path(user.ask("status", *job)["backupPath"], "stats.py")
    saved.write_text("damaged")
    assert user.ask("next", *job)["reasonCode"] == "recovery_required"
    assert user.ask("cancel", *job)["error"]["reasonCode"] == "recovery_required"
    assert user.ask("status", *job)["deliveryStatus"] == "recovery_required"

    saved.write_text(BUGGY)
    assert user.ask("cancel", *job)["deliveryStatus"] == "rolled_back"
    assert picture(folder) == old


def test_a_change_that_needs_review_waits_for_a_person(user, folder):
    waiting = user.fix("--no-test")
    job = ("--job", waiting.json["jobId"])
    assert (waiting.code, waiting.json["kind"]) == (4, "approval_required")
    assert user.run("approve", *job).code != 0
    assert user.ask("resume", *job)["kind"] == "approval_required"
    assert Path("stats.py").read_text() == BUGGY

    user.at_terminal("approve", *job, typing="y\n")
    assert user.ask("resume", *job)["verdict"] == "needs_review"
    assert Path("stats.py").read_text() == FIXED
