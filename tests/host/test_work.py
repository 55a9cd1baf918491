import time
from pathlib import Path

from autofix.host import process, stop, work


def test_programs_count_in_any_thread_and_waiting_does_not():
    def run():
        return process.run(["sleep", "0.05"], cwd=Path("/"), env={"PATH": "/usr/bin:/bin"}, timeout=30).seconds

    with work.counted() as done:
        ran = sum(stop.in_parallel(run, run))
        time.sleep(0.3)
    assert ran <= done.seconds < ran + 0.25
