import json
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.jobs import BREAKS_OLD_TEST, BUGGY, FIXED, NEW_TEST, REPAIR

PARTIAL = BUGGY.replace(":\n", ":\n    if isinstance(numbers, list) and not numbers:\n        return 0\n")
ROUNDS_DOWN = FIXED.replace(" / ", " // ")


def a_test(name, statement):
    return {f"tests/{name}.py": f"from stats import mean\n\n\ndef {name}():\n    {statement}\n"}


EMPTY_TUPLE = a_test("test_empty_tuple", "assert mean(()) == 0")
HALVES = a_test("test_halves", "assert mean([1, 2]) == 1.5")
ONE_NUMBER = a_test("test_one_number", "assert mean([4]) == 4")
SLIP = a_test("test_slip", "assert median([4]) == 4")


def gate(user, job):
    return next(gate for gate in user.ask("status", "--job", job)["gates"] if gate["name"] == "challenge")


def outcomes(answer):
    found = next(gate for gate in answer["gates"] if gate["name"] == "challenge")["evidence"]["challenge"]
    return {Path(test["file"]).stem: test["outcome"] for test in found["tests"]}


def commit_on_a_branch(user, code):
    user.repo.git("switch", "--create", "fix")
    user.repo.commit({"stats.py": code, "tests/test_empty.py": NEW_TEST})


def test_a_finding_goes_back_whole_and_its_test_is_delivered(user):
    first, second = {"files": EMPTY_TUPLE | ONE_NUMBER}, {"files": HALVES}

    action = user.fix(challenge=[first, second], repair=[{"files": {"stats.py": PARTIAL}}, REPAIR]).json

    assert action["verdict"] == "proven"
    assert gate(user, action["jobId"])["message"].endswith("its 3 tests passed; 1 had caught a fault, which was mended")
    feedback = user.tasks("repair")[1]["feedback"]
    assert (EMPTY_TUPLE["tests/test_empty_tuple.py"] in feedback, "ZeroDivisionError" in feedback) == (True, True)
    challenges = user.tasks("challenge")
    assert ["isinstance" in task["instructions"] for task in challenges] == [True, False]
    assert len({task["environment"]["HOME"] for task in user.tasks()}) == 3
    delivered = user.repo.git("diff", "--name-only", "main", action["branch"]).split()
    assert delivered == ["stats.py", "tests/test_empty.py", "tests/test_empty_tuple.py"]
    report = Path(action["reportPath"]).with_suffix(".md").read_text().partition("### Gates")[0]
    shown = ("assert mean([]) == 0", "Caught and mended", "assert mean(()) == 0", "-    if isinstance(numbers, list)")
    assert [words for words in shown if words not in report] == []
    assert "could not enforce" not in Path(action["proofPath"]).read_text()


def test_a_disputed_finding_needs_review_with_both_sides(user):
    wrong = {"files": a_test("test_none", "assert mean(()) is None")}

    done = user.fix(challenge=[wrong], repair=[REPAIR, {"status": "test_is_wrong", "summary": "The report says 0."}])

    message = gate(user, done.json["jobId"])["message"]
    assert (done.code, "assert 0.0 is None" in message, "disputes this: The report says 0." in message) == (
        4,
        True,
        True,
    )
    assert user.repo.git("log", "-1", "--format=%B", done.json["branch"]) == REPAIR["summary"]
    assert "test_none" not in user.repo.git("ls-tree", "-r", done.json["branch"])
    assert len(user.tasks("challenge")) == 1


@pytest.mark.slow
def test_findings_go_back_twice_at_most_and_never_reject_a_fix(user):
    tries = [{"files": {"stats.py": f"# Try {number}\n{PARTIAL}"}, "summary": "Mend it"} for number in range(4)]

    done = user.fix("--attempts=1", challenge=[{"files": EMPTY_TUPLE}, {}], repair=tries)

    assert (done.json["verdict"], len(user.tasks("repair")), len(user.tasks("challenge"))) == ("needs_review", 3, 3)


def test_verify_uses_the_configured_agent_and_offers_its_finding_as_a_patch(user, home):
    commit_on_a_branch(user, ROUNDS_DOWN)
    wrong = a_test("test_none", "assert mean(()) is None")
    options = user.agent(challenge=[{"files": HALVES | ONE_NUMBER | SLIP | wrong | {"stats.py": FIXED}}])
    home.config_file.parent.mkdir(parents=True, exist_ok=True)
    home.config_file.write_text(json.dumps({"agent": {"command": shlex.split(options[-1])}}))

    answer = user.ask("verify", "--base", "main")

    assert answer["verdict"] == "needs_review"
    assert outcomes(answer) == {
        "test_halves": "newly_broken",
        "test_none": "still_broken",
        "test_one_number": "holds",
        "test_slip": "does_not_run",
    }
    assert user.repo.git("log", "-1", "--format=%s") in user.tasks("challenge")[0]["instructions"]
    user.repo.git("apply", answer["findingsPatchPath"])
    assert user.repo.git("ls-files", "--others").split() == ["tests/test_halves.py", "tests/test_none.py"]


def test_an_outside_challenger_runs_tests_on_both_trees_and_the_proof_says_who_chose_it(user):
    commit_on_a_branch(user, FIXED)
    action = user.ask("verify", "--base", "main", "--challenge-task")
    job, task = ("--job", action["jobId"]), json.loads(Path(action["taskFile"]).read_text())
    script = ["sh", Path(task["worktreePath"]).with_name("run-tests")]

    codes = [subprocess.run([*script, *flags], capture_output=True).returncode for flags in (["--without-fix"], [])]
    for name, text in EMPTY_TUPLE.items():
        Path(task["worktreePath"], name).write_text(text)
    result = {key: task[key] for key in ("jobId", "taskId", "handoffNonce")} | {"status": "done", "summary": ""}
    Path(task["expectedResultFile"]).write_text(json.dumps(result))
    user.ask("agent-complete", *job, "--result-file", task["expectedResultFile"])
    answer = user.ask("resume", *job)

    assert task["instructions"].startswith("This task is for a fresh agent")
    assert (codes, answer["verdict"]) == ([1, 0], "proven")
    assert "could not enforce" in Path(answer["proofPath"]).read_text()


def test_the_challenge_is_called_off_once_the_suite_rejects(user):
    commit_on_a_branch(user, BREAKS_OLD_TEST)

    answer = user.ask("verify", "--base", "main", *user.agent(challenge=[{"until": "never"}]))

    assert (answer["verdict"], gate(user, answer["jobId"])["reasonCode"]) == ("rejected", "not_reached")


def test_a_challenger_whose_tests_do_not_run_leaves_it_tested(user):
    commit_on_a_branch(user, FIXED)

    done = user.run("verify", "--base", "main", *user.agent(challenge=[{"files": SLIP}]))

    assert (done.code, "TESTED" in done.out, "test_slip did not run" in done.out) == (0, True, True)
    assert done.out.splitlines()[-1].startswith("autofix verify --challenge --base ")
