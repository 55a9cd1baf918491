import os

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
