"""A second copy gets the first one's installed files, and never what a run did to them."""

import os

import pytest

from autofix.lab import cloning
from autofix.lab.workspace import Workspace
from tests.ecosystems.node.specimens import manifest
from tests.ecosystems.node.test_project import lab_of
from tests.support.labs import tree_with


@pytest.fixture
def original(tmp_path):
    folder = tmp_path / "first"
    (folder / "deps").mkdir(parents=True)
    (folder / "deps/tool").write_text(f"exec {folder}/deps/real {folder}2/other")
    (folder / "deps/tool").chmod(0o755)
    (folder / "deps/link").symlink_to(folder / "cache")
    cloning.list_files(folder, ["deps/", "deps/tool", "deps/link"])
    (tmp_path / "second").mkdir()
    return folder


def test_a_clone_names_its_own_folder_and_lacks_what_a_run_added(original):
    (original / "deps/added").touch()
    cloning.clone_files(original, clone := original.with_name("second"))
    assert (clone / "deps/tool").read_text() == f"exec {clone}/deps/real {original}2/other"
    assert os.access(clone / "deps/tool", os.X_OK)
    assert (clone / "deps/link").readlink() == clone / "cache"
    assert not (clone / "deps/added").exists()


@pytest.mark.parametrize("damage", ["edit", "link", "pipe", "binary"])
def test_what_cannot_be_trusted_or_moved_is_not_cloned(original, tmp_path, damage):
    tool = original / "deps/tool"
    known = tool.stat().st_ctime_ns
    while tool.stat().st_ctime_ns == known:
        tool.write_text(f"\0{original}/deps")
    if damage == "binary":
        cloning.list_files(original, ["deps/", "deps/tool"])
    elif damage == "edit":
        tool.write_text("poison")
    else:
        tool.rename(tmp_path / "private")
        tool.symlink_to(tmp_path / "private") if damage == "link" else os.mkfifo(tool)
    with pytest.raises(cloning.NotClonable):
        cloning.clone_files(original, tmp_path / "second")


def test_a_node_project_is_installed_once_for_all_its_copies(tmp_path):
    scripts = {"postinstall": 'echo "$(mktemp -u XXXXXXXX) $PWD" > made'}
    lab = lab_of(tmp_path / "repo", {"package.json": manifest("node --test", scripts=scripts), "a.test.js": ""})
    lab.pool.environment()
    workspace = Workspace(lab.folder / "workspace", lab)
    workspace.build(lab.base.id)
    first = lab.execute(lab.base.id, lambda checkout: (checkout.tree / "made").read_text())[0]
    assert (workspace.path / "made").read_text().split() == [first.split()[0], str(workspace.path)]
    assert str(workspace.path / "node_modules/.bin") in workspace.environment.path


def test_so_are_projects_that_each_have_their_own_dependencies(tmp_path):
    own = manifest("node --test", scripts={"postinstall": 'echo "$(mktemp -u XXXXXXXX) $PWD" > made'})
    files = {"package.json": own, "a.test.js": "", "example/package.json": own, "example/a.test.js": ""}
    lab = lab_of(tmp_path / "repo", files)
    lab = lab.covering(tree_with(lab, {"a.js": "", "example/package.json": f"{own}\n", "example/a.test.js": "1"}))
    first = lab.execute(lab.base.id, lambda checkout: (checkout.tree / "example/made").read_text())[0]
    workspace = Workspace(lab.folder / "workspace", lab)
    workspace.build(lab.base.id)
    assert (workspace.path / "example/made").read_text().split() == [first.split()[0], f"{workspace.path}/example"]
