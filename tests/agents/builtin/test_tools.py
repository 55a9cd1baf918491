import os

import pytest

from autofix.agents.builtin.tools import OUTPUT_LIMIT, WorkspaceTools
from autofix.agents.builtin.workspace import ToolError


@pytest.fixture
def tools(desk):
    assignment = desk.assign()
    return WorkspaceTools(assignment)


def test_no_tool_leaves_the_workspace(desk, tools):
    outside = desk.folder / "outside"
    outside.mkdir()
    (outside / "private").write_text("private words")
    for name, target in {"folder": outside, "file": outside / "private", "dangling": outside / "new"}.items():
        (desk.workspace / name).symlink_to(target)
    os.mkfifo(desk.workspace / "fifo")

    for path in (
        "../outside/private",
        str(outside / "private"),
        "folder/private",
        "file",
        "dangling",
        "fifo",
        ".git/config",
    ):
        for tool, arguments in ((tools.read_file, ()), (tools.write_file, ("x",)), (tools.list_files, ())):
            with pytest.raises(ToolError):
                tool(path, *arguments)
    assert tools.search("private words").startswith("No match. Try one word")
    assert "private words" not in tools.run_command("cat file folder/private; echo x > dangling")
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("private", "private words")]


def test_an_edit_keeps_line_endings_odd_bytes_and_the_mode(desk, tools):
    path = desk.having({"run.sh": b"# caf\xe9\r\none\r\ntwo\r\n"}).workspace / "run.sh"
    path.chmod(0o755)
    tools.edit_file("run.sh", "one\ntwo", "one\n\\1\nthree")
    assert path.read_bytes() == b"# caf\xe9\r\none\r\n\\1\r\nthree\r\n"
    assert os.access(path, os.X_OK)


@pytest.mark.parametrize(
    ("old_text", "told"), [("x", "occurs 2 times"), ("y", "occurs 0 times"), ("", "occurs 0 times")]
)
def test_an_edit_must_match_once(tools, old_text, told):
    with pytest.raises(ToolError, match=told):
        tools.edit_file("calc.py", old_text, "z")


def test_long_output_comes_in_pages_and_ignored_files_stay_out(desk, tools):
    desk.having({"long.txt": ("word " * 200 + "\n") * 1000, ".gitignore": "build/", "build/out.txt": "word"})
    for page in (tools.read_file("long.txt"), tools.search("word")):
        assert len(page) <= OUTPUT_LIMIT
        assert "more lines" in page
    assert tools.read_file("long.txt", first_line=1000).startswith("1000\tword")
    assert tools.list_files().split() == [".gitignore", "calc.py", "long.txt"]


def test_tests_run_and_a_hanging_command_is_stopped(desk, tools):
    desk.having({"test_calc.py": "from calc import double\ndef test_it():\n    assert double(3) == 6\n"})
    assert "assert 5 == 6" in tools.run_tests(("test_calc.py",))
    assert tools.run_command("sleep 60", seconds=0).startswith("Stopped after")
