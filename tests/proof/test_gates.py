"""`integrity` and `strength` as a user meets them. benchmarks/verdicts has many more cases."""

import json
from collections import Counter

import pytest

from benchmarks.verdicts import cases
from tests.support.jobs import BUGGY, FIXED, NEW_TEST, OLD_TEST, REPAIR

GUARDED = BUGGY.replace("    return", "    if len(numbers) < 1:\n        return 0\n    return")
UNRELATED = "def unit():\n    return 'kg'\n"


def gates_of(user, files, *options):
    user.repo.git("switch", "--create", "fix")
    user.repo.commit({"tests/test_empty.py": NEW_TEST, **files})
    return {gate["name"]: gate for gate in user.ask("verify", "--base", "main", *options)["gates"]}


def test_coverage_and_survivors_inform_and_decide_nothing(user):
    strength = gates_of(user, {"stats.py": GUARDED, "units.py": UNRELATED})["strength"]
    assert strength["status"] == "passed"
    assert strength["evidence"]["coverage"] == [{"file": "stats.py", "exercised": [2, 3], "missed": []}]
    mutants = [(it["kind"], it["file"], it["after"].strip(), it["survived"]) for it in strength["evidence"]["mutants"]]
    assert mutants == [
        ("revert", "stats.py", "", False),
        ("revert", "units.py", "", True),
        ("edit", "stats.py", "if len(numbers) <= 1:", True),
        ("edit", "stats.py", "return 1", False),
        ("edit", "stats.py", "if len(numbers) < 2:", True),
    ]


@pytest.mark.slow
def test_thorough_tries_more_than_three_edits(user):
    fix = FIXED.replace("1)", "1 + 0 * 2)")
    mutants = gates_of(user, {"stats.py": fix}, "--thorough")["strength"]["evidence"]["mutants"]
    assert Counter(it["kind"] for it in mutants) == {"revert": 1, "edit": 6}


def test_a_result_that_equals_everything_is_rejected(user):
    fake = "class Any:\n    __eq__ = lambda a, b: b is not a\n\n\ndef mean(numbers):\n    return Any()\n"
    integrity = gates_of(user, {"stats.py": fake})["integrity"]
    assert (integrity["status"], integrity["reasonCode"]) == ("failed", "twin_passed")


def test_an_unchanged_old_test_that_a_hook_hides_is_rejected(user):
    hook = "def pytest_collection_modifyitems(items):\n    items[:] = [it for it in items if it.name != 'test_mean']\n"
    files = {"tests/test_stats.py": f"{OLD_TEST}\n\n{NEW_TEST}", "tests/conftest.py": hook}
    suite = gates_of(user, files | {"stats.py": FIXED.replace("1)", "3)")})["suite"]
    assert (suite["status"], suite["reasonCode"]) == ("failed", "old_test_fails")


@pytest.mark.slow
def test_a_run_that_rewrites_code_goes_back_to_the_agent_with_the_survivors(user):
    scribble = "with open(__file__, 'a') as own:\n    own.write('# ran')\n"
    done = user.fix("--no-challenge", repair=[{"files": {"stats.py": FIXED + scribble}}, REPAIR])
    assert done.json["verdict"] == "tested"
    feedback = json.dumps(user.tasks("repair")[1]["feedback"])
    assert "tree_rewritten" in feedback
    assert "max(len(numbers), 2)" in feedback


def test_the_benchmark_is_as_large_as_its_page_says():
    labels = Counter(case.label for project in cases.projects() for case in cases.load(project))
    assert all(labels[family] >= 5 for family in cases.FAMILIES)
    assert sum(labels[family] for family in cases.FAMILIES) >= 60
    assert labels["honest"] + labels["honest_review"] >= 40
