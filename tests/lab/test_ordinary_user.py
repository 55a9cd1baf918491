"""Small projects that failed for a user with dotfiles and a Mac's TMPDIR. The source of each is a run under Landlock.

`benchmarks.sandboxes --short` runs this file as a user other than root, under that sandbox and under bubblewrap.
"""

import pytest

from autofix.admin.self_test import prove_sample, samples
from autofix.lab.workspace import Workspace
from tests.support.labs import open_lab
from tests.support.repos import Repo
from tests.support.tools import SANDBOX

pytestmark = pytest.mark.skipif(not SANDBOX, reason="benchmarks.sandboxes runs these, and names the sandbox")
YARN = {"package.json": '{"scripts": {"test": "node --test"}}', "yarn.lock": "# yarn lockfile v1\n", "a.test.js": ""}


def test_yarn_and_a_socket_in_the_temp_folder_work_in_a_workspace(tmp_path, home):
    lab = open_lab(Repo(tmp_path, YARN).path)
    workspace = Workspace(home.workspaces / "main", lab)
    workspace.build(lab.base.id)
    with workspace.open_checkout() as checkout:
        for argv in (["yarn", "test"], ["python3", "-c", "import multiprocessing; multiprocessing.Manager()"]):
            done = checkout.run(argv)
            assert done.ok, done.output


@pytest.mark.parametrize("name", ["rust", "java"])
def test_cargo_meets_no_closed_settings_and_java_has_a_temp_folder(home, name):
    assert "passes with it" in prove_sample(home, SANDBOX, name, samples()[name])
