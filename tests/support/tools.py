"""The real programs that tests may use. A test's PATH holds these and nothing else."""

import functools
import os
import shutil
from pathlib import Path

import pytest

USER_HOME = Path.home()
USER_PATH = os.environ["PATH"]
IN_CI = bool(os.environ.get("CI"))
SANDBOX = os.environ.get("AUTOFIX_TEST_SANDBOX")
"""If this names a sandbox, labs use it, and each test is an ordinary user's: see `benchmarks/sandboxes.py`."""
ALLOWED = (
    *("bash", "cat", "env", "ls", "mkdir", "rm", "sh", "sleep", "true", "git", "git-lfs", "ssh", "ssh-keygen"),
    *("bwrap", "sandbox-exec", "unshare", "cc", "gcc", "node", "npm", "npx", "cargo", "rustc", "rustup"),
    *("go", "java", "mvn"),
    *("basename", "sed", "uname"),  # for `git submodule`, which is a shell script
)


@functools.cache
def linked(base):
    folder = base / "bin"
    folder.mkdir()
    for name in ALLOWED:
        if found := shutil.which(name, path=USER_PATH):
            (folder / name).symlink_to(found)
    return folder


def toolchain_variables():
    """Toolchains that live under the real home must still be found from a test's own."""
    return {
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(USER_HOME / ".rustup")),
        "PYENV_ROOT": os.environ.get("PYENV_ROOT", str(USER_HOME / ".pyenv")),
    }


def need(name):
    """The path of a program. Without it the test is skipped, but in CI it fails."""
    found = shutil.which(name, path=USER_PATH)
    if not found:
        (pytest.fail if IN_CI else pytest.skip)(f"{name} is not installed")
    return Path(found)
