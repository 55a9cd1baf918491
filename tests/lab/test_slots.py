import math
import threading
from concurrent.futures import wait
from contextlib import closing, nullcontext
from functools import partial

import pytest

from autofix.host import stop
from autofix.lab.slots import Slots, going_first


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


def test_runs_get_a_copy_in_turn_and_urgent_ones_first():
    slots, order = Slots(1), []

    def run(name):
        with going_first() if name == "urgent" else nullcontext(), slots.held(lambda _: math.inf):
            order.append(name)

    with closing(stop.ThreadPool(4)) as pool:
        with slots.held(lambda _: math.inf):
            runs = []
            for name in ("first", "second", "urgent", "third"):
                runs.append(pool.submit(run, name))
                while len(slots._waiting) < len(runs):
                    stop.sleep(0.005)
        wait(runs, 30)
    assert order == ["urgent", "first", "second", "third"]
