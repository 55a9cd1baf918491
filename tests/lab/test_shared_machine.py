"""What a command meets in a sandbox that has no mounts of its own."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest

from autofix.config.settings import Commands, Settings
from autofix.contracts.errors import EnvironmentFault
from autofix.host.sandbox import SANDBOXES
from autofix.lab.copies import Copy
from tests.support.labs import open_lab
from tests.support.ordinary_user import mac_temp, write_dotfiles
from tests.support.repos import Repo


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    write_dotfiles(Path.home())
    monkeypatch.setenv("TMPDIR", str(mac_temp(tmp_path)))
    settings = Settings(commands={"junit": Commands(test=("true",))})
    lab = open_lab(Repo(tmp_path / "repo", {"a": ""}).path, settings)
    sandbox = SANDBOXES["sandbox-exec" if sys.platform == "darwin" else "landlock-ports"]
    copy = Copy(Path.home() / "copy", replace(lab.inputs, sandbox=sandbox))
    copy.set_up(lab.base_commit, lab.base.id, copy.folder / "git", None)
    with copy.open_checkout() as opened:
        yield opened


def test_the_temp_folder_has_room_for_a_socket_and_java_is_sent_there(checkout):
    """Source: runs with a Mac's TMPDIR ("AF_UNIX path too long"), and of Java under Landlock."""
    assert len(f"{checkout.temp}/pymp-12345678/listener-12345678") < 104
    options = checkout.run(["sh", "-c", "echo $JAVA_TOOL_OPTIONS"], env={"JAVA_TOOL_OPTIONS": "-Xmx1g"}).output.split()
    assert options[:2] == [f"-Duser.home={checkout.temp}/home", f"-Djava.io.tmpdir={checkout.temp}"]
    assert options[-1] == "-Xmx1g"


def test_a_closed_dotfile_above_the_tree_comes_with_the_remedy(checkout):
    with pytest.raises(EnvironmentFault, match=r"\.yarnrc exists, but keeps it closed"):
        checkout.require(checkout.run(["cat", Path.home() / ".yarnrc"]), "Check the command.")
    with pytest.raises(EnvironmentFault, match="Check the command"):
        checkout.require(checkout.run(["cat", Path.home() / ".missing"]), "Check the command.")
