import subprocess
import sys

import pytest

from autofix.contracts.errors import Stopped
from autofix.host import locks, stop


def is_free(path):
    with locks.attempt(path) as held:
        return held


def test_a_wait_for_a_held_lock_can_be_stopped(tmp_path):
    path = tmp_path / "new/lock"
    with locks.hold(path), pytest.raises(Stopped), stop.when(lambda: True), locks.hold(path):
        pass
    assert is_free(path)


def test_a_killed_holder_leaves_the_lock_free(tmp_path):
    script = "import pathlib; from autofix.host import locks\nwith locks.hold(pathlib.Path('lock')): input('held\\n')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as holder:
        assert holder.stdout.readline() == b"held\n"
        assert not is_free(tmp_path / "lock")
        holder.kill()
    assert is_free(tmp_path / "lock")
