import json
import subprocess
import sys

import pytest

from autofix.contracts.errors import Exit

INTERRUPT_AT_IMPORT = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, args: event == "import" and args[0] == {module!r} and signal.raise_signal(signal.SIGINT))
from autofix.__main__ import main
main()
"""


@pytest.mark.parametrize("module", ["autofix.cli.answer_cache", "typer"])
def test_ctrl_c_during_the_imports_ends_quietly(module):
    script = INTERRUPT_AT_IMPORT.format(module=module)
    done = subprocess.run([sys.executable, "-c", script, "list"], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")


AS_ON_WINDOWS = """
import sys
sys.platform = "win32"
sys.modules |= dict.fromkeys(("fcntl", "termios", "pty", "pwd", "grp", "resource"))
from autofix.__main__ import main
main()
"""


@pytest.mark.parametrize("words", [[], ["--help"], ["doctor"], ["verify", "--json"]])
def test_on_windows_one_line_points_to_wsl2(words):
    done = subprocess.run([sys.executable, "-c", AS_ON_WINDOWS, *words], capture_output=True, text=True, check=False)
    [line] = (done.stdout + done.stderr).splitlines()
    assert done.returncode == Exit.ENVIRONMENT
    assert "WSL2" in (json.loads(done.stdout)["error"]["message"] if "--json" in words else line)
