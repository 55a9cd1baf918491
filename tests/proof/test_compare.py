from hypothesis import given
from hypothesis import strategies as st

from autofix.contracts.runs import Failure, FailureKind, Outcome, TestReport, TestResult
from autofix.proof.compare import lost_passes, new_failures


def report(*rows):
    """Each row of one parametrised test: its label, and why it fails if it does."""
    return TestReport(
        results=tuple(
            TestResult(
                id=f"t.py::test[{label}]",
                file="t.py",
                function="test",
                outcome=Outcome.FAILED if why else Outcome.PASSED,
                failure=why and Failure(kind=FailureKind.ASSERTION, message=why),
            )
            for label, why in rows
        )
    )


def test_an_inserted_row_does_not_make_an_old_failure_new():
    before = report((0, None), (1, "old"))
    after = report((0, "new"), (1, None), (2, "old"))
    assert [result.failure.message for result in new_failures(before, after)] == ["new"]


def test_a_mended_row_does_not_hide_a_broken_one():
    assert len(new_failures(report((0, "bad"), (1, None)), report((0, None), (1, "bad")))) == 1


def test_ids_that_hold_a_time_are_compared_by_count():
    before = report(("10:00", None), ("10:01", None))
    assert lost_passes(before, report(("11:00", None), ("11:01", None))) == []
    assert len(lost_passes(before, report(("11:00", None)))) == 1


@given(*[st.lists(st.sampled_from([None, "a", "b"]), max_size=6)] * 2, st.integers(0, 3))
def test_more_failures_than_before_are_never_explained_away(old, new, shift):
    before, after = report(*enumerate(old)), report(*enumerate(new, shift))
    gained = len(after.having(Outcome.FAILED)) - len(before.having(Outcome.FAILED))
    assert len(new_failures(before, after)) >= gained
    assert new_failures(after, after) == lost_passes(after, after) == []
