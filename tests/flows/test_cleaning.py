import os
import time
from pathlib import Path

from autofix.flows import cleaning
from autofix.host import locks
from autofix.host.home import Home
from tests.support.jobs import ISSUE


def test_caches_stay_within_their_bounds(home):
    def entry(name, hours):
        (folder := home.cache / "copies" / name).mkdir(parents=True)
        (folder / "0.lock").touch()
        for path in (folder / "0.lock", folder):
            os.utime(path, (time.time() - hours * 3600,) * 2)
        return folder

    recent = [entry(f"{number:024x}", 2) for number in range(cleaning.MOST_OF_EACH_CACHE)]
    surplus, in_use, not_ours = entry("a" * 24, 3), entry("b" * 24, 24 * 60), entry("photos", 24 * 60)

    with locks.hold(in_use / "0.lock"):
        cleaning.keep_in_bounds(home)

    assert all(folder.exists() for folder in (*recent, in_use, not_ours))
    assert not surplus.exists()


def test_an_undelivered_change_is_removed_only_when_asked_for(user, monkeypatch, tmp_path):
    stuck = user.fix(reproduce=[{"status": "gave_up"}]).json["jobId"]
    unused = user.ask("start", ISSUE)["jobId"]
    for job in (stuck, unused):
        user.run("cancel", "--job", job)
    monkeypatch.setenv("AUTOFIX_CACHE", str(tmp_path / "cache"))  # the other tests want theirs
    (cached := Home.locate().cache / "downloads" / ("c" * 24)).mkdir(parents=True)

    assert (user.ask("clean", "--jobs", 0, "--dry-run")["removed"] != [], cached.exists()) == (True, True)
    user.run("clean", "--jobs", 0)

    assert ([job["jobId"] for job in user.ask("list")["jobs"]], cached.exists()) == ([stuck], False)
    assert Path(user.tasks()[0]["worktreePath"]).is_dir()
    assert user.ask("clean", "--job", stuck)["error"]["reasonCode"] == "would_lose_data"
    assert len(user.ask("clean", "--job", stuck, "--force")["removed"]) == 2
    assert user.ask("list")["jobs"] == []
