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


def modules_loaded_by(*modules: str) -> set[str]:
    script = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_status_and_next_start_without_the_code_that_runs_tests_or_agents():
    loaded = modules_loaded_by("autofix.cli.error_handler", "autofix.cli.job_status", "autofix.cli.agent_steps")
    parts = ("ecosystems", "forges", "agents", "sources", "languages", "host.sandbox", "lab.lab", "proof.case")
    assert loaded & {"jinja2", "ruamel", "rich", *(f"autofix.{part}" for part in parts)} == set()


def test_verify_starts_without_the_ecosystems_that_a_manifest_announces():
    loaded = modules_loaded_by("autofix.cli.verify")
    projects = {f"autofix.ecosystems.{name}.project" for name in ("node", "react_native", "flutter", "go", "rust")}
    assert loaded & {"httpx", "rich", *projects} == set()
