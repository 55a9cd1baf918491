"""An autopilot job on a published release of cachetools, killed in each phase. Only the agents are scripted."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from autofix.autopilot.journal import phase
from autofix.contracts.progress import Progress
from autofix.jobs.catalog import all_jobs
from autofix.report.job_view import JobView
from autofix.runtime import control
from autofix.runtime.context import JobContext
from tests.autopilot.feature import review
from tests.support.jobs import eventually
from tests.support.repos import Repo, write
from tests.support.tools import need

pytestmark = pytest.mark.slow

CORPUS = Path(__file__).parents[2] / "benchmarks" / "corpus"
GOAL = "Let memoized functions take lists\n\nA list among the arguments raises TypeError, as it has no hash."
CODE = '''"""A key function for arguments that hold lists."""

from .keys import hashkey


def _frozen(value):
    if isinstance(value, list):
        return (list, tuple(%s))
    return value


def listkey(*args):
    """Return a cache key in which each list stands for its items."""
    return hashkey(*map(_frozen, args))
'''
SHALLOW, DEEP = CODE % "value", CODE % "map(_frozen, value)"
TESTS = """from cachetools.lists import listkey


def test_equal_lists_give_one_key():
    assert len({listkey([1, 2]), listkey([1, 2])}) == 1


def test_a_list_is_not_a_tuple():
    assert listkey([1, 2]) != listkey((1, 2))


def test_nested_lists():
    assert len({listkey([[1]]), listkey([[1]]), listkey([[2]])}) == 2
"""
DESIGN = """goal: A memoized function can take lists.
approach: cachetools.lists.listkey(*args) is a key function. A list is not a tuple. %s
files: [cachetools/lists.py]
test_strategy: Compare keys.
scenarios:
  - name: memoize sum
    run:
      - python
      - -c
      - |
        from cachetools import cached, lists
        cache = {}
        total = cached(cache, key=lists.listkey)(sum)
        print(total([1, 2]), total([1, 2]), 'entries:', len(cache))
    prints: ["3 3 entries: 1"]
"""
# Holds autofix between making the branch and recording that.
STALLING_GIT = """#!/bin/sh
%s "$@" || exit
case "$*" in *update-ref*refs/heads/autofix/*) while kill -0 $PPID; do sleep 0.1; done;; esac
"""


def draft(more=""):
    return {"files": {"autofix-design.yml": DESIGN % more, "autofix-plan.md": "Turn lists into tagged tuples."}}


@pytest.mark.long
def test_a_feature_survives_a_revise_a_catch_an_auto_fix_and_a_kill_in_each_phase(user, home, tmp_path, monkeypatch):
    case, with_pip = tmp_path / "case", Path(sys.base_prefix, "bin", "python3")
    arguments = [CORPUS / "materialize.py", CORPUS / "cases.json", "cachetools-missing-not-stored", case]
    subprocess.run([with_pip, *arguments], check=True)
    repo = Repo(case / "repo")
    monkeypatch.chdir(repo.path)
    go = {kind: tmp_path / f"{kind}.go" for kind in ("design", "implement", "auto_fix")}
    agent = user.agent(
        design=[draft() | {"until": str(go["design"])}, draft("Lists may nest.")],
        design_review=[review()],
        acceptance=[{"files": {"tests/test_lists_acceptance.py": TESTS}}],
        implement=[
            {"files": {"cachetools/lists.py": SHALLOW}, "summary": "Add listkey", "until": str(go["implement"])}
        ],
        auto_fix=[{"files": {"cachetools/lists.py": DEEP}, "summary": "No recursion", "until": str(go["auto_fix"])}],
        conformance_review=[review()],
        quality_review=[review()],
    )
    killed_in = []

    def now():
        return JobView.of(next(all_jobs(home)))

    def kill(command, when):
        with user.spawn(*command) as child:
            try:
                eventually(lambda: child.poll() is not None or when(), 600)
                assert child.poll() is None, child.communicate()
            finally:
                child.kill()
        killed_in.append(phase(now()))

    def kill_during_task(command, kind):
        kill(command, lambda: user.tasks(kind))
        go[kind].touch()

    kill_during_task(("autopilot", GOAL, *agent), "design")
    job = ("--job", now().job.id)
    state_file = now().job.folder / "state.md"
    assert user.ask("resume", *job)["gate"] == "design-approval"
    assert "Lists may nest." in user.ask("revise", *job, "--feedback", "Cover nested lists.")["summary"]
    assert "Cover nested lists." in user.tasks("design")[-1]["feedback"]

    kill_during_task(("approve", *job), "implement")
    kill(("resume", *job), lambda: (step := now().state.running) and step.stage == "qa_acceptance")
    kill_during_task(("resume", *job), "auto_fix")
    assert "test_nested_lists" in user.tasks("auto_fix")[0]["feedback"]
    history = state_file.read_text().partition("## History")[2].strip()
    assert "`green` failed" in history

    waiting = user.at_terminal("resume", *job)
    assert (waiting.code, "\a" in waiting.out, "review-accept" in waiting.out) == (4, True, True)
    assert repo.git("branch", "--list", "autofix/*") == ""
    control.approve(JobContext(home, now().job, Progress()), now().state.approval.fingerprint)
    with monkeypatch.context() as patch:
        write(tmp_path / "slow", {"git": STALLING_GIT % shlex.quote(str(need("git")))})
        (tmp_path / "slow" / "git").chmod(0o755)
        patch.setenv("PATH", str(tmp_path / "slow"), prepend=os.pathsep)
        kill(("resume", *job), lambda: repo.git("branch", "--list", "autofix/*"))
    assert not now().delivered
    end = user.ask("resume", *job)

    assert killed_in == ["design", "implement", "qa", "auto-fix", "merge"]
    assert (end["verdict"], repo.git("status", "--porcelain")) == ("tested", "")
    assert repo.git("log", "--branches=autofix/*", "--not", "main", "--format=%s").lower() == "add listkey"
    assert repo.git("show", f"{end['branch']}:cachetools/lists.py") == DEEP.strip()
    gates = {
        gate["name"]: gate["status"] for gate in json.loads(Path(end["proofPath"]).read_text())["predicate"]["gates"]
    }
    assert {gates[name] for name in ("red", "green", "suite", "scenarios", "opinions")} == {"passed"}
    assert "3 negated assertions" in user.run("status", *job).out  # although their file does not load on the base
    assert len({task["taskId"] for task in user.tasks()}) == 9  # a kill repeats a task, and never adds one
    assert all(words in state_file.read_text() for words in ("Phase: done", history, "### QA round 2", "No recursion"))
