"""A small project on a real Gitea, and the `autofix` command as a user runs it."""

import json
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

PROJECT = {
    "pyproject.toml": '[project]\nname = "prices"\nversion = "1.0"\n[tool.pytest.ini_options]\npythonpath = ["."]\n',
    "prices.py": "def total(items):\n    return sum(items[:-1])\n",
    "test_prices.py": "from prices import total\n\n\ndef test_nothing_is_free():\n    assert total([]) == 0\n",
    ".gitea/PULL_REQUEST_TEMPLATE.md": "## Description\n\n## Checklist\n- [ ] I read the guide\n",
}
AGENT = ("--agent-command", shlex.join([sys.executable, str(Path(__file__).with_name("scripted_agent.py"))]))


def sign_in(monkeypatch, gitea, user="maintainer"):
    monkeypatch.setenv("GITEA_HOST", gitea.site.host)
    monkeypatch.setenv("GITEA_TOKEN", gitea.tokens[user])


class Terminal:
    def __init__(self, folder):
        self.folder = folder
        self.shown = ""

    def run(self, *words, typed=None):
        """With `typed`, a person sits at it."""
        command = [sys.executable, "-m", "autofix", *words, "--json"]
        if typed is None:
            done = subprocess.run(command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            self.exit_code, answer, self.screen = done.returncode, done.stdout, done.stderr
        else:
            self.exit_code, answer, self.screen = self._attended(command, typed)
        self.shown += answer + self.screen
        return json.loads(answer or "null")

    def _attended(self, command, typed):
        ours, theirs = pty.openpty()
        screen = b""
        with subprocess.Popen(command, cwd=self.folder, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE) as child:
            os.close(theirs)
            os.write(ours, typed.encode())
            try:
                while chunk := os.read(ours, 65536):
                    screen += chunk
            except OSError:
                pass  # how Linux says that the other side has closed
            os.close(ours)
            answer = child.stdout.read().decode()
        return child.returncode, answer, screen.decode()
