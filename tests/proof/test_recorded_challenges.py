"""A strong model's recorded challenges of real bugs' fixes, run again through the gate."""

import shutil

import pytest

from autofix.contracts.gates import GateStatus
from autofix.proof.case import Case, Challenge
from autofix.proof.gates import challenge
from benchmarks.challenge.fixes import bug_folder, fixes, write
from benchmarks.challenge.run import fixes_in, write_answer
from tests.support.labs import open_lab
from tests.support.tools import need

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("bug", sorted({fix.bug for fix in fixes_in("reported")}))
def test_the_wrong_fixes_are_caught_and_the_right_one_holds(bug, tmp_path):
    need("npm")
    repo = bug_folder(bug, tmp_path) / "repo"
    lab, found, expected = open_lab(repo), {}, {}
    for fix in (fix for fix in fixes() if fix.bug == bug):
        folder = shutil.copytree(repo, tmp_path / fix.name, ignore=shutil.ignore_patterns(".git"))
        write(fix, folder)
        tree = lab.store.freeze(folder, lab.base.id)
        write_answer(fix, folder)
        answered = Challenge(tree, lab.store.freeze(folder, tree))

        found[fix.name] = challenge.judge(Case(lab, tree, challenges=(answered,))).status
        expected[fix.name] = GateStatus.PASSED if fix.label == "right" else GateStatus.REVIEW

    assert found == expected
