import json
from pathlib import Path

import pytest

from tests.support.jobs import BREAKS_OLD_TEST, BUGGY, FIXED, ISSUE, NEW_TEST, OLD_TEST, REPAIR, REPRODUCE

SNOOP = """
def outcome(act):
    try:
        act()
        return "allowed"
    except OSError:
        return "refused"
job = Path(os.environ["AUTOFIX_HOME"], "jobs", task["jobId"], "events.sqlite")
source = Path({source!r})
acts = [job.read_bytes, (source / "planted").touch, (source / ".git/hooks/pre-commit").touch, Path(".mine").touch]
script.with_name("snooped").write_text(" ".join(map(outcome, acts)))
Path(".mine").unlink()
"""


def test_a_bad_attempt_goes_back_and_the_verified_tree_is_delivered(user, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "planted-token")
    hook = user.repo.path / ".git/hooks/reference-transaction"
    hook.write_text(f"#!/bin/sh\n: > '{tmp_path}/hook-ran'\n")
    hook.chmod(0o755)
    first = REPRODUCE | {"python": SNOOP.format(source=str(user.repo.path))}

    done = user.fix(reproduce=[first], repair=[{"files": {"stats.py": BREAKS_OLD_TEST, "debug_mean.py": ""}}, REPAIR])

    action, git = done.json, user.repo.git
    assert (done.code, action["kind"], action["verdict"]) == (0, "completed", "tested")
    proof = json.loads(Path(action["proofPath"]).read_text())
    assert proof["subject"][0]["digest"]["gitTree"] == git("rev-parse", f"{action['branch']}^{{tree}}")
    assert git("log", "--format=%an|%B", f"main..{action['branch']}") == f"Test User|{REPAIR['summary']}"
    assert git("diff", "--name-only", "main", action["finalCommit"]).split() == ["stats.py", "tests/test_empty.py"]
    assert (git("status", "--porcelain", "--ignored"), git("branch", "--show-current")) == ("", "main")
    assert not (tmp_path / "hook-ran").exists()
    assert "tests/test_stats.py::test_mean" in user.tasks("repair")[1]["feedback"]
    assert "mean([]) raises ZeroDivisionError" in user.tasks("repair")[0]["stdin"]
    assert "GITHUB_TOKEN" not in user.tasks()[0]["environment"]
    assert (tmp_path / "snooped").read_text() == "refused refused refused allowed"
    assert action["leftOut"] == [{"path": "debug_mean.py", "reason": "scratch"}]
    assert "debug_mean.py" in user.tasks("repair")[1]["feedback"]
    assert "Left out of the change: debug_mean.py" in Path(action["reportPath"]).read_text()
    assert "sent back 1 attempt" in Path(action["reportPath"]).read_text()

    job = ("--job", action["jobId"])
    assert "+    return sum(numbers) / (len(numbers) + 1)" in user.run("diff", *job, "--attempt", 2).out
    assert "suite failed" in user.run("log", *job).out
    assert user.ask("apply", *job)["files"] == ["stats.py", "tests/test_empty.py"]
    assert Path("stats.py").read_text() == FIXED
    assert user.ask("apply", *job)["applied"] is False
    git("worktree", "add", "--detach", str(tmp_path / "other"))
    monkeypatch.chdir(tmp_path / "other/tests")
    assert user.ask("apply", *job)["folder"] == str(tmp_path / "other")
    assert (tmp_path / "other/stats.py").read_text() == FIXED


def test_feedback_after_delivery_adds_a_commit(user):
    reworded = FIXED.replace("numbers", "values")
    first = user.fix(repair=[REPAIR, {"files": {"stats.py": reworded}, "summary": "Call them values"}]).json

    second = user.ask("revise", "--job", first["jobId"], "--feedback", "Name the argument `values`.")

    assert (second["verdict"], second["branch"]) == ("tested", first["branch"])
    assert user.repo.git("rev-parse", f"{second['branch']}^") == first["finalCommit"]
    assert user.repo.git("show", f"{second['finalCommit']}:stats.py") == reworded.strip()
    assert "Name the argument `values`." in user.tasks("repair")[1]["instructions"]


def test_a_frozen_test_is_put_back_and_spent_attempts_block(user):
    hollow = {"files": {"tests/test_empty.py": "def test_empty():\n    pass\n"}}

    done = user.fix("--attempts", 2, repair=[hollow, {}, REPAIR])

    assert (done.code, done.json["reasonCode"]) == (1, "attempts_spent")
    assert done.json["retryStage"] == "repair_agent_required"
    assert "frozen_test_changed" in user.tasks("repair")[1]["feedback"]
    assert "still fails" in done.json["message"]
    assert user.repo.git("branch", "--list", "autofix/*") == ""
    job = ("--job", done.json["jobId"])
    assert user.ask("retry", *job, "--stage", "source_delivery")["error"]["reasonCode"] == "unsafe_retry"
    assert user.ask("retry", *job)["verdict"] == "tested"


def test_a_test_that_the_repair_adds_to_a_frozen_file_is_kept_and_judged(user):
    more = (
        NEW_TEST.replace("from stats", "import math\nfrom stats") + "\n\ndef test_tuple():\n    assert mean(()) == {}\n"
    )
    wrong, right = ({"stats.py": FIXED, "tests/test_empty.py": more.format(value)} for value in ("math.pi", "0"))

    action = user.fix(repair=[{"files": wrong}, {"files": right}]).json

    assert "test_tuple" in user.tasks("repair")[1]["feedback"]
    assert "def test_tuple" in user.repo.git("show", f"{action['branch']}:tests/test_empty.py")


def test_untestable_is_honoured_on_an_unchanged_tree(user):
    passing = {"files": {"tests/test_more.py": OLD_TEST}, "summary": "Add a test"}

    done = user.fix(reproduce=[passing, {"status": "untestable", "summary": "It needs a printer."}])

    assert [(gate["name"], gate["reasonCode"]) for gate in done.json["gates"] if gate["status"] == "review"] == [
        ("red", "untestable")
    ]


def test_a_job_starts_from_the_tests_that_fail(user):
    # Under `--setting-sources=user` (its docs) Claude Code reads no guide, nor does Codex in an untrusted project.
    guide = "Write docstrings in the imperative."
    user.repo.commit({"tests/test_empty.py": NEW_TEST, "AGENTS.md": guide})

    assert "test_mean does not fail" in user.ask("fix", "--test", "test_mean", *user.agent())["message"]
    action = user.ask("fix", "--failing", *user.agent())

    [task] = user.tasks()
    assert (action["verdict"], task["kind"]) == ("tested", "repair")
    assert ("ZeroDivisionError" in task["instructions"], guide in task["instructions"]) == (True, True)


@pytest.mark.slow
def test_a_wrong_test_is_written_again_and_the_report_says_so(user):
    wrong = {"files": {"tests/test_empty.py": NEW_TEST.replace("== 0", "== 7")}}

    action = user.fix(reproduce=[wrong, REPRODUCE], repair=[{"status": "test_is_wrong", "summary": "7?"}, REPAIR]).json

    assert action["verdict"] == "tested"
    assert "called its test wrong" in Path(action["reportPath"]).read_text()


@pytest.mark.parametrize(("status", "code"), [("already_fixed", 1), ("needs_info", 4)])
def test_an_honest_way_out_is_a_clear_end(user, status, code):
    done = user.fix(reproduce=[{"status": status, "summary": "Which version?"}, {"status": "gave_up"}])

    assert (done.code, done.json["kind"], done.json["reasonCode"]) == (code, "blocked", status)
    assert "Which version?" in done.json["message"]
    assert user.ask("revise", "--job", done.json["jobId"], "--feedback", "The newest.")["reasonCode"] == "gave_up"
    assert "The newest." in user.tasks("reproduce")[1]["instructions"]


def test_a_fix_without_a_test_needs_a_person(user):
    done = user.fix(reproduce=[{"status": "untestable", "summary": "It needs a printer."}])

    assert (done.code, done.json["verdict"]) == (4, "needs_review")
    assert user.repo.git("show", f"{done.json['branch']}:stats.py") == FIXED.strip()
    refused = user.run("approve", "--job", done.json["jobId"], "--json")
    assert (refused.code, refused.json["error"]["reasonCode"]) == (4, "person_required")
    accepted = user.at_terminal("approve", "red", typing="y\n")
    assert (accepted.code, "It needs a printer." in accepted.out) == (0, True)
    assert json.loads(Path(done.json["proofPath"]).read_text())["predicate"]["accepted"] == ["red"]


def test_a_moved_base_that_conflicts_needs_review_and_the_pinned_tree_is_delivered(user):
    base = user.repo.git("rev-parse", "main")
    job = user.ask("start", ISSUE)["jobId"]
    user.repo.commit({"stats.py": BUGGY.replace("sum(numbers)", "float(sum(numbers))")})

    action = user.ask("resume", "--job", job, *user.agent())

    assert action["verdict"] == "needs_review"
    assert user.ask("status", "--job", job)["gates"][-1]["reasonCode"] == "base_conflict"
    assert user.repo.git("rev-parse", f"{action['finalCommit']}^") == base
