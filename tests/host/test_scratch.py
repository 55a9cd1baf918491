import os
import subprocess
import sys

from tests.support.jobs import eventually

KILLED = """
import os
from autofix.host import scratch

with scratch.folder() as folder:
    (folder / "inner").mkdir()
    (folder / "inner" / "file").touch()
    print(folder, flush=True)
    os.kill(os.getpid(), 9)
"""


def test_a_kill_leaves_no_temp_folder(tmp_path):
    (temp := tmp_path / "it's $HOME; *").mkdir()
    (temp / "someone else's").touch()

    done = subprocess.run([sys.executable, "-c", KILLED], env=os.environ | {"TMPDIR": str(temp)}, capture_output=True)

    assert (done.returncode, done.stdout.startswith(bytes(temp))) == (-9, True)
    eventually(lambda: [path.name for path in temp.iterdir()] == ["someone else's"])
