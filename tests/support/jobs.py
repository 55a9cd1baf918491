"""Run autofix as a user does, on a small project with a bug. Only the agent is scripted."""

import json
import os
import pty
import select
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from autofix.cli import error_handler
from tests.support.repos import Repo

ISSUE = "mean() of no numbers crashes\n\nmean([]) raises ZeroDivisionError. It should return 0."
BUGGY = "def mean(numbers):\n    return sum(numbers) / len(numbers)\n"
FIXED = "def mean(numbers):\n    return sum(numbers) / max(len(numbers), 1)\n"
BREAKS_OLD_TEST = "def mean(numbers):\n    return sum(numbers) / (len(numbers) + 1)\n"
OLD_TEST = "from stats import mean\n\n\ndef test_mean():\n    assert mean([1, 3]) == 2\n"
NEW_TEST = "from stats import mean\n\n\ndef test_empty():\n    assert mean([]) == 0\n"
PROJECT = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    "stats.py": BUGGY,
    "tests/test_stats.py": OLD_TEST,
}
REPRODUCE = {"files": {"tests/test_empty.py": NEW_TEST}}
REPAIR = {"files": {"stats.py": FIXED}, "summary": "Let mean() take an empty list\n\nIt divided by zero."}


@dataclass
class Output:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class User:
    """Commands run in this process, which saves the imports. `spawn` and `at_terminal` start a real one."""

    def __init__(self, repo, folder, capfd):
        self.repo = repo
        self._script = folder / "agent.json"
        self._capfd = capfd
        os.environ["AUTOFIX_AGENT_WRITE"] = str(folder)  # the scripted agent logs its tasks there

    def run(self, *arguments):
        self._capfd.readouterr()
        code = error_handler.run([str(argument) for argument in arguments])
        return Output(code, *self._capfd.readouterr())

    def ask(self, *arguments):
        return self.run(*arguments, "--json").json

    def agent(self, **turns):
        """The options for an agent that takes these turns, by default the honest ones."""
        self._script.write_text(json.dumps({"reproduce": [REPRODUCE], "repair": [REPAIR], **turns}))
        program = Path(__file__).with_name("agent.py")
        challenge = "--challenge" if "challenge" in turns else "--no-challenge"
        return challenge, "--agent-command", shlex.join([sys.executable, "-S", str(program), str(self._script)])

    def fix(self, *options, **turns):
        return self.run("fix", ISSUE, *self.agent(**turns), *options, "--json")

    def tasks(self, kind=None):
        """All that the agent has been given."""
        seen = self._script.with_suffix(".tasks")
        tasks = map(json.loads, seen.read_text().splitlines()) if seen.exists() else ()
        return [task for task in tasks if kind in (None, task["kind"])]

    def spawn(self, *arguments):
        argv = [sys.executable, "-m", "autofix", *map(str, arguments)]
        return subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    def at_terminal(self, *arguments, typing=""):
        ours, theirs = pty.openpty()
        argv = [sys.executable, "-m", "autofix", *map(str, arguments)]
        with subprocess.Popen(
            argv, stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | {"NO_COLOR": "1"}
        ) as child:
            os.write(ours, typing.encode())
            screen = b""
            while (ready := select.select([ours], [], [], 0.1)[0]) or child.poll() is None:
                screen += os.read(ours, 65536) if ready else b""
        os.close(ours)
        os.close(theirs)
        return Output(child.returncode, screen.decode(), "")


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


@pytest.fixture
def user(own_environment, tmp_path, tmp_path_factory, monkeypatch, capfd):
    # Environments are cached by the source's path, so one path and one cache serve every test of this process.
    shared = tmp_path_factory.getbasetemp()
    monkeypatch.setenv("AUTOFIX_CACHE", str(shared / "cache"))
    shutil.rmtree(shared / "my project", ignore_errors=True)
    repo = Repo(shared / "my project", PROJECT)
    monkeypatch.chdir(repo.path)
    return User(repo, tmp_path, capfd)
