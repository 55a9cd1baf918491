"""`autofix fix --agent builtin` as a user runs it. Only the model is scripted."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from tests.support.model_server import Refusal, call, finish
from tests.support.repos import Repo

pytestmark = pytest.mark.slow

AUTOFIX = (sys.executable, "-m", "autofix")
TEST = "from calc import double\n\n\ndef test_double():\n    assert double({}) == {}\n"
WRITE_TEST = call("write_file", path="test_three.py", content=TEST.format(3, 6))


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "calc", {"calc.py": "def double(x):\n    return x + 2\n", "test_calc.py": TEST.format(2, 4)})


def fix(server):
    return ("fix", "double(3) gives 5, not 6.", "--agent", "builtin", "--model", "scripted", "--base-url", server.url)


def run(repo, *arguments):
    done = subprocess.run([*AUTOFIX, *arguments, "--json"], cwd=repo.path, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.returncode, json.loads(done.stdout)


def test_a_rate_limit_and_then_a_budget_block_the_job_and_it_resumes(repo, server):
    server.replies += [WRITE_TEST, Refusal(429, "Slow down", "rate_limit_error", {"Retry-After": 3600})]
    status, blocked = run(repo, *fix(server), "--no-challenge")
    assert (status, blocked["reasonCode"], blocked["recoverable"]) == (3, "model_rate_limited", True)

    resume = ("resume", "--job", blocked["jobId"])
    status, blocked = run(repo, *resume, "--max-tokens", "1200")
    assert (status, blocked["reasonCode"], len(server.requests)) == (3, "token_limit", 2)

    edit = call("edit_file", path="calc.py", old_text="x + 2", new_text="x * 2")
    server.replies += [finish(), edit, call("run_tests"), finish(summary="Multiply")]
    status, completed = run(repo, *resume, "--max-tokens", "100000")
    assert (status, completed.get("verdict")) == (0, "tested"), completed
    assert server.requests[2].results == ["Wrote test_three.py."]
    assert "handoffNonce" not in server.requests[0].text  # it answers by a tool, and may not write the result file
    assert "2 passed" in server.requests[-1].results[-1]
    assert repo.git("diff", "--name-only", "main", completed["branch"]).split() == ["calc.py", "test_three.py"]
    assert repo.git("status", "--porcelain") == ""


def test_the_guard_asks_at_the_terminal_and_ctrl_c_ends_a_question(repo, server, home, ctrl_c):
    home.config_file.parent.mkdir(parents=True, exist_ok=True)
    home.config_file.write_text("agent: {tool_guard: [sh, -c, echo ask]}\n")
    server.replies += [WRITE_TEST] * 3
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen([*AUTOFIX, *fix(server)], cwd=repo.path, **streams) as autofix:
        os.close(terminal)
        try:
            for typed in (b"n\n", b"y\n", b""):
                screen = b""
                while b"[y/N]" not in screen:
                    screen += os.read(keyboard, 4096)
                os.write(keyboard, typed)
            autofix.send_signal(signal.SIGINT)
            assert autofix.wait(60) == 130
        finally:
            autofix.kill()
            os.close(keyboard)
    assert server.requests[-1].results == ["Error: The user declined this call.", "Wrote test_three.py."]
