"""Which failures of an install script end set-up."""

import subprocess
from pathlib import Path

import pytest

from autofix.ecosystems.node import install_scripts


@pytest.mark.parametrize(
    ("folder", "script", "status", "is_noted"),
    [
        ("lib", "exit 3", 3, False),
        ("site", "exit 3", 0, True),
        ("lib", "echo getaddrinfo ENOTFOUND; exit 3", 0, True),
        ("lib", "echo fatal: unable to access; exit 3", 0, True),
        ("lib", "husky install .config/husky", 0, True),
        ("lib", "husky install; exit 3", 3, False),
        ("lib", "only-allow yarn", 0, False),
        ("lib", "only-allow yarn; exit 3", 3, False),
    ],
)
def test_only_a_failure_that_may_matter_to_the_tests_ends_set_up(tmp_path, folder, script, status, is_noted):
    (tmp_path / folder).mkdir()
    note, shell = tmp_path / "failed", Path(install_scripts.__file__).with_name("script-shell.sh")
    env = {"TREE": tmp_path, "FAILED_SCRIPTS": note, "UNTESTED": tmp_path / "site"}
    env = {"PATH": "/usr/bin:/bin", "TMPDIR": tmp_path, **{f"AUTOFIX_{name}": value for name, value in env.items()}}
    done = subprocess.run(["sh", shell, "-c", script], cwd=tmp_path / folder, env=env, check=False)
    assert (done.returncode, note.exists()) == (status, is_noted)
