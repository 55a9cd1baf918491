import threading
import time

import pytest

from autofix.contracts.errors import Stopped
from autofix.host import stop


def test_calls_run_side_by_side_and_answer_in_order():
    meeting = threading.Barrier(2, timeout=30)
    assert stop.in_parallel(lambda: (meeting.wait(), "a")[1], lambda: (meeting.wait(), "b")[1]) == ["a", "b"]


def test_the_first_error_stops_the_others_and_is_the_one_raised():
    started = time.monotonic()
    with pytest.raises(ZeroDivisionError):
        stop.in_parallel(lambda: stop.sleep(60), lambda: 1 / 0)
    assert time.monotonic() - started < 50


def test_a_condition_reaches_threads_and_ends_with_its_block():
    with stop.when(lambda: True), pytest.raises(Stopped):
        stop.in_parallel(stop.check, stop.check)
    assert stop.in_parallel(stop.check, stop.check) == [None, None]
