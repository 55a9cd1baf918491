import os
from pathlib import Path

import pytest

from autofix.host import home
from autofix.host.home import Home


@pytest.mark.parametrize(
    ("cache", "mode", "moves"), [("cache", 0o700, False), (".c", 0o700, True), (".c", 0o777, False)]
)
def test_check_copies_leave_a_hidden_cache_for_a_private_folder(tmp_path, monkeypatch, cache, mode, moves):
    monkeypatch.setattr(home, "LASTING_TEMP", tmp_path)
    own = tmp_path / f"autofix-{os.getuid()}"
    own.mkdir()
    own.chmod(mode)
    copies = Home(tmp_path, tmp_path / "config.yml", tmp_path / cache).copies
    assert copies.parent == (own if moves else tmp_path / cache)


@pytest.mark.parametrize("cache", [".cache", "Library/Caches"])
def test_by_default_no_project_runs_below_the_users_dotfiles(tmp_path, monkeypatch, cache):
    """Source: under Landlock, Yarn 1 and Cargo find ~/.yarnrc or ~/.cargo/config.toml, may not read it, and stop."""
    monkeypatch.setattr(home, "LASTING_TEMP", tmp_path)
    monkeypatch.delenv("AUTOFIX_HOME")
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path.home() / cache))
    usual = Home.locate()
    assert usual.copies != usual.workspaces
    assert usual.copies.parent == usual.workspaces.parent == tmp_path / f"autofix-{os.getuid()}"

    (earlier := usual.root / "workspaces").mkdir(parents=True)
    assert Home.locate().workspaces == earlier
