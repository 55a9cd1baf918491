import os
import time
from pathlib import Path

import pytest

from autofix.host import locks
from autofix.jobs.catalog import new_job
from autofix.runtime import cleaning
from tests.support import slugs
from tests.support.jobs import User
from tests.support.repos import Repo, write
from tests.support.tools import need


@pytest.fixture
def user(own_environment, tmp_path, monkeypatch, capfd):
    """With a cache of its own."""
    monkeypatch.chdir((repo := Repo(tmp_path / "slugs", slugs.PROJECT)).path)
    return User(repo, tmp_path, capfd)


def aged(folder, hours, *names):
    write(folder, dict.fromkeys(names or ["0.lock"], ""))
    for path in (*folder.rglob("*"), folder):
        os.utime(path, (time.time() - hours * 3600,) * 2)
    return folder


def test_caches_stay_within_their_bounds(home):
    copies = home.cache / "copies"
    recent = [aged(copies / f"{number:024x}", 2) for number in range(cleaning.MOST_OF_EACH_CACHE)]
    surplus, in_use, not_ours = aged(copies / ("a" * 24), 3), aged(copies / ("b" * 24), 999), aged(copies / "mine", 999)
    forgotten = aged(home.cache / "downloads" / ("c" * 24), 31 * 24)
    third, fourth, fifth = (aged(recent[0] / name, 2, "seal") for name in "234")

    with locks.hold(in_use / "0.lock"), locks.hold(recent[0] / "4.lock"):
        cleaning.keep_in_bounds(home)

    assert [path for path in (*recent, in_use, not_ours, third, fifth) if not path.exists()] == []
    assert [path for path in (surplus, forgotten, fourth) if path.exists()] == []


def test_what_a_kill_left_is_removed_but_not_a_job_that_is_starting(user, home):
    aged(home.jobs / "260101-000000-aaaaaa", 0, "git/HEAD")
    aged(home.jobs / ".removed-1", 0, "events.sqlite")
    without_record = aged(home.jobs / "260101-000000-bbbbbb", 0, "logs/run.log", "backups/file")
    assert user.run("list", "--json").err == ""

    with new_job(home) as starting:
        user.run("clean")

    assert set(home.jobs.iterdir()) == {without_record, starting.folder}


def test_an_undelivered_change_is_removed_only_when_asked_for(user, home):
    need("bwrap")  # under Landlock the agent can create no file beside the repository
    stuck = user.fix(reproduce=[{"status": "gave_up"}]).json["jobId"]
    unused = user.ask("start", slugs.ISSUE)["jobId"]
    for job in (stuck, unused):
        user.run("cancel", "--job", job)
    [pool] = (home.cache / "copies").iterdir()

    assert (str(pool) in user.ask("clean", "--jobs", 0, "--dry-run")["removed"], pool.exists()) == (True, True)
    user.run("clean", "--jobs", 0)

    assert ([job["jobId"] for job in user.ask("list")["jobs"]], pool.exists()) == ([stuck], False)
    assert Path(user.tasks()[0]["worktreePath"]).is_dir()
    assert user.ask("clean", "--job", stuck)["error"]["reasonCode"] == "would_lose_data"
    assert len(user.ask("clean", "--job", stuck, "--force")["removed"]) == 2
    assert user.ask("list")["jobs"] == []


def test_a_damaged_job_can_be_removed(user, home):
    job = user.ask("start", slugs.ISSUE)["jobId"]
    (home.jobs / job / "events.sqlite").write_bytes(b"\xff" * 200)

    assert user.ask("clean", "--jobs", 0)["removed"] == []
    assert user.ask("clean", "--job", job, "--force")["removed"] == [str(home.jobs / job)]
