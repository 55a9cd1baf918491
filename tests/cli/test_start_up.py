import subprocess
import sys

import pytest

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
