import pytest
from hypothesis import given
from hypothesis import strategies as st

from autofix.contracts.runs import Failure, FailureKind, Outcome, TestReport, TestResult
from autofix.proof.compare import changed_failures, lost_passes, new_failures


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


def failing(message, *further, line=5, kind=FailureKind.ASSERTION):
    failure = Failure(kind=kind, message=message, further=further, file="t.py", line=line)
    return TestReport(results=(TestResult(id="t", file="t.py", function="t", outcome=Outcome.FAILED, failure=failure),))


@pytest.mark.parametrize(
    ("before", "after", "has_changed"),
    [
        (failing("a"), failing("a"), False),
        (failing("a", "b"), failing("b"), False),
        (failing("at code.py:3"), failing("at code.py:9"), False),
        (failing("a"), failing("b", line=6), False),
        (failing("60 s", kind=FailureKind.TIMEOUT), failing("30 s", kind=FailureKind.TIMEOUT), False),
        (failing("a"), failing("a", "b"), True),
        (failing("a"), failing("a", "a"), True),
        (failing("got 3"), failing("got 4"), True),
        (failing("a"), failing("b", line=4), True),
    ],
)
def test_an_old_failure_excuses_only_itself(before, after, has_changed):
    assert bool(changed_failures(before, after)) == has_changed


def test_a_leak_that_the_base_has_too_may_land_on_another_test():
    leak = "pytest.PytestUnraisableExceptionWarning: Exception ignored in: <{} name='{}'>".format
    before = report((0, leak("FileIO", "a.png")), (1, None), (2, None))
    after = report((0, None), (1, leak("FileIO", "b.png")), (2, leak("socket", "c")))
    assert [result.id for result in new_failures(before, after)] == ["t.py::test[2]"]


def test_a_leak_of_the_base_excuses_neither_a_second_one_nor_a_new_test():
    leak = "pytest.PytestUnraisableExceptionWarning: Exception ignored in: <FileIO>"
    before = report((0, leak), (1, None))
    assert [it.id for it in new_failures(before, report((0, leak), (1, leak)))] == ["t.py::test[1]"]
    new_test = report((0, leak)).results[0].model_copy(update={"id": "t.py::test_new", "function": "test_new"})
    assert new_failures(before, before.model_copy(update={"results": (new_test,)})) == [new_test]
