import pytest

from autofix.contracts.errors import InputError
from autofix.contracts.learning import Trial
from autofix.contracts.tasks import Usage
from autofix.learning.cases import Bug
from autofix.learning.evolution import split
from autofix.learning.statistics import compared, sign_test, wilson


def trials(marks):
    outcomes = {"+": "solved", "-": "unsolved", "?": "not_judged"}
    rest = {"job_id": "", "reason_code": None, "message": "", "seconds": 0, "usage": Usage()}
    return [Trial(case=str(place), outcome=outcomes[mark], **rest) for place, mark in enumerate(marks)]


@pytest.mark.parametrize(
    ("solved", "judged", "expected"), [(0, 10, (0, 0.2775)), (5, 10, (0.2366, 0.7634)), (10, 10, (0.7225, 1))]
)
def test_wilsons_interval(solved, judged, expected):
    assert wilson(solved, judged) == expected


def test_the_sign_test_is_exact():
    assert [sign_test(*tally) for tally in [(0, 0), (4, 0), (5, 0), (6, 1), (7, 1)]] == [
        1,
        1 / 16,
        1 / 32,
        1 / 16,
        9 / 256,
    ]


def test_a_case_that_one_side_could_not_run_counts_for_neither():
    pair = compared(trials("--+?+--"), trials("++-++?"))
    assert (pair.cases, pair.wins, pair.losses, pair.solved_before, pair.solved_after) == (4, 2, 1, 2, 3)


def test_what_was_once_studied_is_never_held_out():
    def ids(names, studied):
        parts = split([Bug.model_construct(id=name) for name in names], set(studied))
        return ["".join(bug.id for bug in part) for part in parts]

    assert ids("abcdefghi", "") == ["ghi", "abcdef"]
    assert ids("abcdefghi", "ac") == ["aci", "bdefgh"]
    for names, studied in [("abcde", ""), ("abcdef", "ab")]:
        with pytest.raises(InputError, match="told from noise"):
            ids(names, studied)
