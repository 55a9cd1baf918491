import sys
from pathlib import Path

import pytest

from autofix.agents.programs.codex_sandbox import file_rules
from autofix.host.sandbox.base import Access
from tests.support.repos import write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are the rules for Linux")


def rules_in(folder, **names):
    access = Access(**{kind: tuple(folder / name for name in each.split()) for kind, each in names.items()})
    rules = {Path(path): right for path, right in file_rules(access).items()}
    return {str(path.relative_to(folder)): right for path, right in rules.items() if path.is_relative_to(folder)}


def test_a_hidden_folder_that_holds_something_readable_is_left_out(tmp_path):
    write(tmp_path, dict.fromkeys(("a/notes", "a/jobs/1", "a/b/other", "a/b/source/code", "a/b/source/venv/tool"), ""))
    (tmp_path / "a/link").symlink_to("b/source")
    rules = rules_in(tmp_path, readable="a a/b/source/venv", hidden="a/jobs a/b/source")
    assert rules == {"a/notes": "read", "a/jobs": "none", "a/b/other": "read", "a/b/source/venv": "read"}


def test_in_a_writable_folder_it_stays_hidden_whole(tmp_path):
    write(tmp_path, {"a/b/source/venv/key": ""})
    rules = rules_in(tmp_path, writable="a", readable="a/b a/b/source/venv", hidden="a/b/source a/b/source/venv/key")
    assert rules == {"a": "write", "a/b": "read", "a/b/source": "none"}


def test_a_link_is_shown_unless_it_would_show_something_hidden(tmp_path):
    write(tmp_path, {"tools/tool": "", "mixed/key": ""})
    (tmp_path / "to-tools").symlink_to("tools")
    (tmp_path / "to-mixed").symlink_to("mixed")
    rules = rules_in(tmp_path, readable="to-tools to-mixed", hidden=". mixed/key")
    assert rules == {"tools": "read", "to-tools": "read", "mixed": "read", "mixed/key": "none"}
