"""Real faults, on real jobs. Only the agent is scripted."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from autofix.config.settings import AgentChoice
from autofix.contracts.progress import Progress
from autofix.contracts.reports import BugReport
from autofix.jobs.catalog import find_job
from autofix.lab.copies import Copy
from autofix.runtime.context import JobContext
from autofix.runtime.job_requests import FixRequest, ProjectOptions
from autofix.runtime.next_action import advance
from autofix.runtime.run_loop import drive
from autofix.runtime.start import JobStarter
from tests.runtime.test_next_action import hand_in, until_a_task
from tests.support import slugs
from tests.support.jobs import User, eventually
from tests.support.repos import Repo, write
from tests.support.tools import need

ROOT = Path(__file__).parents[2]
NEEDS_ROOM = "require('node:test').test('writes', () => {\n  const file = `${require('os').tmpdir()}/big`;\n  try { require('fs').writeFileSync(file, Buffer.alloc(6e6)); } finally { require('fs').rmSync(file); }\n});\n"  # noqa: E501
NEVER_ENDS = "require('node:test').test('waits', () => {\n  require('fs').writeFileSync('waiting', '');\n  return new Promise(() => setInterval(() => {}, 1000));\n});\n"  # noqa: E501


@pytest.fixture
def user(own_environment, tmp_path, monkeypatch, capfd):
    need("node")
    repo = Repo(tmp_path / "slugs", slugs.PROJECT)
    monkeypatch.chdir(repo.path)
    return User(repo, tmp_path, capfd)


def processes_in(folder):
    """By their arguments: every sandbox names the folders that it shows."""

    def mentions(file):
        try:
            return os.fsencode(folder) in file.read_bytes()
        except OSError:
            return False

    return list(filter(mentions, Path("/proc").glob("[0-9]*/cmdline")))


@pytest.mark.slow
def test_a_short_kill_campaign(monkeypatch):
    monkeypatch.setenv("PATH", str(need("gitea").parent), prepend=os.pathsep)
    argv = [sys.executable, "-m", "benchmarks.faults", "--kills", "12", "--only", "folder", "remote"]

    done = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True)

    assert (done.returncode, "12 kills, 0 failures" in done.stdout) == (0, True), done.stdout + done.stderr


@pytest.mark.slow
def test_a_full_disk_blames_no_test_and_loses_nothing(user, tmp_path):
    user.repo.commit({"test/room.test.js": NEEDS_ROOM})
    options = slugs.agent(tmp_path / "agent.sh")
    with (tmp_path / "agent.sh").open("a") as script:
        script.write(f"""
            case "$AUTOFIX_TASK_FILE" in *-repair.json)
              mkdir {tmp_path}/once 2>/dev/null && cat /dev/zero > "$AUTOFIX_TASK_FILE.ballast"
            esac
            true
        """)
    (disk := tmp_path / "disk").mkdir()
    autofix = shlex.join([sys.executable, "-m", "autofix"])
    script = f"""
        {need("mount")} -t tmpfs -o size=16m small {disk} || exit
        {need("mount")} --bind {disk} /mnt || exit  # a longer TMPDIR would not be used for the project's commands
        export AUTOFIX_HOME={disk}/home TMPDIR=/mnt
        {need("head")} -c 12000000 /dev/zero > {disk}/ballast
        {autofix} fix {shlex.join([slugs.ISSUE, *options])} --no-challenge --json
        job=$(ls {disk}/home/jobs)
        rm {disk}/ballast
        {autofix} resume --job $job --json
        {autofix} status --job $job --json
        rm {disk}/home/workspaces/*/main/tasks/*.ballast
        {autofix} resume --job $job --json
        cat {disk}/home/jobs/$job/proof.json > {tmp_path}/proof.json
    """

    done = subprocess.run([need("unshare"), "-rm", "sh", "-c", script], capture_output=True, text=True)

    tight, full, status, end = map(json.loads, done.stdout.splitlines())
    assert (tight["stage"], tight["reasonCode"]) == ("baseline_verified", "disk_full")
    assert re.search("disk .*is full", full.get("error", full)["message"])
    assert (status["verdict"], status["deliveryStatus"]) == (None, "pending")
    assert end["verdict"] == "tested"
    assert "ENOSPC" not in (tmp_path / "proof.json").read_text()
    assert set(user.repo.git("diff", "--name-only", "main", end["branch"]).split()) == set(slugs.CHANGE)


@pytest.mark.slow
def test_a_damaged_cache_is_built_again(user, home, tmp_path):
    def verify():
        return user.ask("verify", "--base", "main")

    user.repo.git("switch", "--quiet", "--create", "mine")
    user.repo.commit(slugs.CHANGE)
    first = verify()
    cached = [path for path in home.cache.rglob("*") if path.is_file() and not path.is_symlink()]
    for path in cached:
        path.chmod(0o644)
        path.write_bytes(b"\xff\x00" * 20)

    second = verify()

    assert {"seal", "index", "ready.json", "slug.js"} <= {path.name for path in cached}
    assert (first["verdict"], second.get("verdict")) == ("tested", "tested"), second


def test_a_workspace_that_is_lost_is_built_again_with_all_that_can_be_saved(user, home, monkeypatch):
    job = user.ask("start", slugs.ISSUE)["jobId"]
    _, task = until_a_task(user, job)
    tree = Path(task["worktreePath"])
    write(tree, slugs.TURNS["reproduce"])

    shutil.rmtree(tree.with_name("env"))
    with monkeypatch.context() as killing, pytest.raises(SystemExit):  # noqa: PT012
        killing.setattr(Copy, "switch", lambda *_: sys.exit())
        advance(JobContext(home, find_job(home, job), Progress()))
    assert until_a_task(user, job) == ([], task)
    assert (tree / "test/capitals.test.js").read_text() == slugs.TURNS["reproduce"]["test/capitals.test.js"]

    hand_in(user, task, {})
    shutil.rmtree(home.workspaces)
    assert until_a_task(user, job)[1]["reasonCode"] == "workspace_lost"
    user.run("retry", "--job", job)
    assert until_a_task(user, job)[1]["kind"] == "reproduce"
    assert (tree / "src/slug.js").is_file()


def test_a_second_next_is_told_to_wait_and_cancel_ends_a_running_test(user, home):
    user.repo.commit({"test/waits.test.js": NEVER_ENDS})
    job = user.ask("start", slugs.ISSUE, "--workspace-in", ".")["jobId"]
    user.run("next", "--job", job)
    first = user.spawn("next", "--job", job, "--json")
    eventually(lambda: any(home.cache.glob("copies/*/*/tree/waiting")), seconds=300)
    assert processes_in(home.cache)

    second = user.run("next", "--job", job, "--json")
    user.run("cancel", "--job", job)

    assert (second.code, second.json["reasonCode"], second.json["recoverable"]) == (0, "busy", True)
    assert (json.loads(first.communicate(timeout=120)[0])["reasonCode"], first.returncode) == ("cancelled", 0)
    eventually(lambda: not processes_in(home.cache))
    assert not (user.repo.path / ".autofix-work").exists()


def test_cancel_takes_unsaved_work_out_of_the_users_folder_and_keeps_it(user, home):
    job = user.ask("start", slugs.ISSUE, "--workspace-in", ".")["jobId"]
    _, task = until_a_task(user, job)
    write(Path(task["worktreePath"]), {"notes.md": "Half a thought"})

    user.run("cancel", "--job", job)
    user.run("clean", "--jobs", 0)

    assert not (user.repo.path / ".autofix-work").exists()
    assert (home.workspaces / job / "main/tree/notes.md").read_text() == "Half a thought"


@pytest.mark.slow
def test_eight_jobs_on_one_repository_each_get_a_branch(user, home, tmp_path):
    command = tuple(shlex.split(slugs.agent(tmp_path / "agent.sh")[1]))
    agent = AgentChoice(name="command", command=command, challenge=False)
    request = FixRequest(ProjectOptions(user.repo.path), BugReport(text=slugs.ISSUE), agent)

    def fix(_):  # in threads, which saves eight starts of Python; the locks are the same
        return drive(JobContext(home, JobStarter(home, Progress()).fix(request), Progress()))

    with ThreadPoolExecutor(8) as pool:
        ends = list(pool.map(fix, range(8)))

    assert [end for end in ends if getattr(end, "verdict", None) != "tested"] == []
    branches = user.repo.git("branch", "--format=%(refname:short)", "--list", "autofix/*").split()
    assert (len(branches), sorted(end.branch for end in ends)) == (8, branches)
    assert len({user.repo.git("rev-parse", f"{branch}^{{tree}}") for branch in branches}) == 1
    assert (user.repo.git("status", "--porcelain"), user.repo.git("fsck", "--no-dangling")) == ("", "")
