import math
import threading
from functools import partial

import pytest

from autofix.host import stop
from autofix.lab.slots import Slots


@pytest.mark.parametrize(("cores", "seconds_to_make", "at_once"), [(1, 0, 1), (8, math.inf, 2), (5, 0, 5)])
def test_copies_are_added_up_to_the_cores_and_only_when_that_is_quicker_than_waiting(cores, seconds_to_make, at_once):
    slots, inside, counts, full = Slots(cores), [], [], threading.Event()

    def run(number):
        with slots.held(lambda _: seconds_to_make):
            inside.append(number)
            counts.append(len(inside))
            if len(inside) == at_once:
                full.set()
            assert full.wait(30)
            stop.sleep(0.02)
            inside.remove(number)

    stop.in_parallel(*(partial(run, number) for number in range(8)))
    assert max(counts) == at_once
