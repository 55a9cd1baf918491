"""Real git repositories for tests."""

import subprocess
from textwrap import dedent


class Repo:
    def __init__(self, path, files=None):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")
        if files:
            self.commit(files, "Start the project")

    def git(self, *args):
        return subprocess.run(["git", *args], cwd=self.path, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, files, message="Change something"):
        write(self.path, files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")


def write(folder, files):
    """Text is dedented, bytes are kept, and None removes the file."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content_of(content))


def content_of(content):
    return content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
